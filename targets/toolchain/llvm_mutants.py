"""A clang that holds every mutant, of which a variable chooses one at run time."""

from pathlib import Path

from targets.toolchain import llvm_clang
from targets.toolchain.llvm_clang import Changes
from targets.toolchain.llvm_stock import Stock, obtain
from targets.toolchain.llvm_tree import content
from targets.toolchain.record import Toolchain
from targets.toolchain.workshop import Order, Workshop


def build(shop: Workshop, order: Order) -> Toolchain:
    stock = obtain(shop, order)
    return build_changed(shop, stock, catalogue(stock.source), order.jobs)


def catalogue(source: Path) -> Changes:
    from targets import mutants

    return Changes(mutants.patched(source), mutants.users(), mutants.RUNTIME_HEADER, mutants.RUNTIME_SOURCE)


def build_changed(shop: Workshop, stock: Stock, changes: Changes, jobs: int) -> Toolchain:
    objects = list(llvm_clang.compile_parts(shop, stock, changes, jobs).values())
    linked = shop.folder / "clang.new"

    def link() -> None:
        llvm_clang.link(shop, stock, objects, linked)
        llvm_clang.install(shop, stock, linked)

    inputs = (stock.stamp, [content(path) for path in objects])
    shop.step("Linking", inputs, link, makes=llvm_clang.clang_in(shop))
    return llvm_clang.describe(shop, stock)
