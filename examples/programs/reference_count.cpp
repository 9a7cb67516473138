// A reference count. Three threads write to one object, and the last to let go of it destroys it.
#include <atomic>
#include <cassert>
#include <thread>

constexpr int kThreads = 3;
static int destroyed;

class Shared {
 public:
  void mark(int thread) { marks_[thread] = 1; }

  void retain() { references_.fetch_add(1, std::memory_order_relaxed); }

  void release() {
    if (references_.fetch_sub(1, std::memory_order_release) == 1) {
      std::atomic_thread_fence(std::memory_order_acquire);
      delete this;
    }
  }

 private:
  ~Shared() {
    for (int mark : marks_) assert(mark == 1);
    destroyed++;
  }

  std::atomic<int> references_{1};
  int marks_[kThreads] = {};
};

int main() {
  auto *shared = new Shared;
  std::thread threads[kThreads];
  for (int i = 0; i < kThreads; i++) {
    shared->retain();
    threads[i] = std::thread([shared, i] {
      shared->mark(i);
      shared->release();
    });
  }
  shared->release();
  for (auto &thread : threads) thread.join();
  assert(destroyed == 1);
}
