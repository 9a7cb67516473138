// Uses much of the C++ thread library, and has one outcome.
#include <atomic>
#include <condition_variable>
#include <iostream>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

struct Named {
  const char *name;
  explicit Named(const char *name) : name(name) {}
  virtual int legs() const { return 4; }
  virtual ~Named() { std::cout << name << ' ' << legs() << std::endl; }
};

static Named global("global");
static std::once_flag once;
static int made;

static int local() {
  static int value = ++made;
  return value;
}

int main() {
  std::mutex mutex;
  std::condition_variable changed;
  auto box = std::make_shared<int>(0);
  std::vector<std::thread> threads;
  threads.emplace_back([&, box] {
    std::lock_guard<std::mutex> guard(mutex);
    *box = local();
    changed.notify_one();
  });
  std::this_thread::yield();
  {
    std::unique_lock<std::mutex> lock(mutex);
    changed.wait(lock, [&] { return *box != 0; });
  }
  for (auto &thread : threads) thread.join();
  std::call_once(once, [] { made += 10; });
  std::cout << *box << " " << local() + made << "\n";
}
