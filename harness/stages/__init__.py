"""Name the stage of LLVM that is to blame for a failure, with no coverage build."""
