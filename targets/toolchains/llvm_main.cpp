// The entry point of a relinked clang, and stand-ins for the two optional parts that it leaves out.

#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/LLVMDriver.h"

#if __has_include("llvm/Plugins/PassPlugin.h")
#include "llvm/Plugins/PassPlugin.h"
#else
#include "llvm/Passes/PassPlugin.h"
#endif
#include "llvm/Support/ErrorHandling.h"

int clang_main(int count, char **words, const llvm::ToolContext &context);

int main(int count, char **words) {
  llvm::InitLLVM library(count, words);
  return clang_main(count, words, llvm::ToolContext{words[0], nullptr, false});
}

// Debian has no static Polly, which does nothing unless -mllvm -polly asks for it.
llvm::PassPluginLibraryInfo getPollyPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "Polly", "absent", [](llvm::PassBuilder &) {}};
}

// The linker sends calls of llvm::CreateZ3Solver here. Only the static analyser makes them.
extern "C" void __wrap__ZN4llvm14CreateZ3SolverEv() { llvm::report_fatal_error("this clang has no Z3", false); }

// Files with lines call these. Only a clang that counts replaces the last.
extern "C" void __sanitizer_cov_trace_pc_guard_init(unsigned *, unsigned *) {}
extern "C" void __sanitizer_cov_pcs_init(const void *, const void *) {}
extern "C" __attribute__((weak)) void __sanitizer_cov_trace_pc_guard(unsigned *) {}
