"""Where a thread's results are found."""

from targets.code.processor import Processor


def test_a_result_that_another_thread_can_reach_is_read_from_memory(assembled):
    writer = "movq (%rdi), %rax; movq (%rax), %rax; testq %rax, %rax; je 1f; movb $9, (%rax); 1:"
    owner = "movq $0x107, (%rsi); movq (%rdi), %rax; movq %rsi, (%rax)"
    found = assembled("--target=x86_64-linux-gnu", Processor(), writer, owner)
    assert (found.unknown, found.states) == (None, {(0x107,), (0x109,)})
