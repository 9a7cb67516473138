"""One step's means of changing a test: fresh names, new statements and blocks, atomic calls."""

from collections.abc import Sequence

from pycparser import c_ast

from litmus.atomics import OPERATIONS, Kind, Operation, Order
from litmus.spellings import valid_orders
from litmus.types import VOID
from transforms.grow import nodes
from transforms.grow.nodes import Node
from transforms.grow.rng import Rng
from transforms.grow.state import Access, Block, GrowingTest, Site, Thread, Variable

#: Blocks within blocks. However many steps are made, a test stays readable and within the parser's limits.
MAX_DEPTH = 12


def can_enclose(site: Site) -> bool:
    return site.movable and site.block.depth + _height(site) < MAX_DEPTH


def _height(site: Site) -> int:
    return max((1 + _height(inner) for block in site.blocks for inner in block.sites), default=0)


class Edit:
    """New statements go before ``site``, the cursor.

    Names and keys carry the step's number, so they do not depend on which other steps were made.
    Atomic calls belong to the next statement that is placed: place a statement before filling its blocks.
    """

    __slots__ = ("_calls", "_keys", "_names", "number", "rng", "site", "test", "thread")

    def __init__(self, test: GrowingTest, number: int, seed: int, site: Site) -> None:
        self.test = test
        self.number = number
        self.rng = Rng(seed)
        self.site = site
        self.thread = site.block.thread
        self._calls: list[tuple[Node, Operation, Variable | None]] = []
        self._names: dict[str, int] = {}
        self._keys = 0

    def move_to(self, site: Site) -> None:
        self.site, self.thread = site, site.block.thread

    def fresh(self, stem: str) -> str:
        count = self._names[stem] = self._names.get(stem, 0) + 1
        name = f"{stem}{self.number}" if count == 1 else f"{stem}{self.number}_{count}"
        while name in self.test.taken:
            name += "x"
        return name

    def _key(self) -> str:
        self._keys += 1
        return f"{self.number}.{self._keys}"

    def use(self, variable: Variable) -> Variable:
        """Make sure that the thread can reach the variable."""
        if variable.pointee and variable.by_parameter and variable.name not in self.thread.parameters:
            self.thread.parameters[variable.name] = variable.parameter()
        return variable

    def count_events(self, events: int = 1) -> None:
        if not self.site.block.dead:
            self.test.events += events * self.site.block.trips

    def orders(self, kind: Kind) -> tuple[Order, ...]:
        """Random orders; relaxed where stronger ones would order the test's own accesses."""
        options = valid_orders(kind)
        drawn = self.rng.pick(options)
        return options[0] if self.site.in_window and not self.site.block.dead else drawn

    def atomic(
        self, function: str, variable: Variable | None, *operands: Node, orders: Sequence[Order] = ()
    ) -> Node:
        """A call that later steps may rewrite. ``function`` is one that takes orders."""
        address = [variable.address()] if variable else []
        operation = OPERATIONS[function]
        chosen = orders or self.orders(operation.kind)
        call = nodes.call(function, *address, *operands, *map(nodes.order, chosen))
        self._calls.append((call, operation, variable))
        self.count_events()
        return call

    def read(self, variable: Variable) -> Node:
        if variable.type.atomic:
            return self.atomic("atomic_load_explicit", variable)
        self.count_events(variable.pointee is not None)
        return variable.lvalue()

    def write(self, variable: Variable, value: Node) -> Node:
        if variable.type.atomic:
            return self.atomic("atomic_store_explicit", variable, value)
        self.count_events(variable.pointee is not None)
        return nodes.assign(variable.lvalue(), value)

    def _claim_calls(self, site: Site) -> None:
        for call, operation, variable in self._calls:
            volatile = variable is not None and variable.volatile
            self.test.add_access(Access(self._key(), site, call, operation, variable, volatile=volatile))
        self._calls.clear()

    def _new_site(self, block: Block, node: Node | None) -> Site:
        at = self.site
        return self.test.add_site(Site(self._key(), block, node, at.origin, at.rank, at.in_window))

    def insert(self, node: Node, *blocks: Block, leaf: bool = True) -> Site:
        """Add a statement. It declares no name outside its own braces, and no live jump leaves it."""
        block = self.site.block
        site = self._new_site(block, node)
        site.movable, site.leaf, site.blocks = True, leaf and not blocks, blocks
        block.sites.insert(block.sites.index(self.site), site)
        self._claim_calls(site)
        return site

    def replace(self, node: Node) -> None:
        """Put a statement in the place of the one at the cursor."""
        self.site.node = node
        self._claim_calls(self.site)

    def block(self, dead: bool = False, trips: int = 1, loop: bool = False, switch: bool = False) -> Block:
        """An empty block, for a statement that will go at the cursor."""
        outer = self.site.block
        block = Block(
            self.thread,
            nodes.braces(),
            outer.dead or dead,
            outer.spins,
            outer.trips * trips,
            outer.depth + 1,
            outer.in_loop or loop,
            outer.in_switch or switch,
        )
        block.sites.append(self._new_site(block, None))
        self.test.blocks.append(block)
        return block

    def add_thread(self) -> Thread:
        test, body = self.test, nodes.braces()
        index = len(test.threads)
        thread = Thread(test, index, nodes.function(f"P{index}", VOID, (), body), {})
        thread.reports = test.capabilities.gnu_builtins
        block, key = Block(thread, body), self._key()
        block.sites.append(test.add_site(Site(key, block, None, key)))
        thread.first_sites = list(block.sites)
        test.blocks.append(block)
        test.threads.append(thread)
        return thread

    def split_declaration(self, site: Site) -> None:
        """Turn a movable ``T r = e;`` into ``r = e;``, and declare ``r`` before the cursor."""
        declaration = site.node
        if isinstance(declaration, c_ast.Decl):
            site.node = nodes.assign(nodes.name(declaration.name), declaration.init)
            declaration.init = nodes.number(0)
            block = self.site.block
            block.sites.insert(block.sites.index(self.site), self._new_site(block, declaration))

    def enclose(self, most: int = 3, loop: bool = False, switch: bool = False) -> Block:
        """Move the statement at the cursor, and maybe the next few, into a new block.

        The caller must then insert a statement that runs the block exactly once.
        """
        outer = self.site.block
        start = outer.sites.index(self.site)
        moved = []
        for site in outer.sites[start : start + self.rng.between(1, most)]:
            if not can_enclose(site):
                break
            moved.append(site)
        for site in moved:
            self.split_declaration(site)
        block = self.block(loop=loop, switch=switch)
        start = outer.sites.index(self.site)
        del outer.sites[start : start + len(moved)]
        block.sites[0].in_window = outer.sites[start].in_window
        block.sites[:0] = moved
        for site in moved:
            site.block = block
            _deepen(site)
        # A stand-in for the first statement, so that the wrapper gets its place and its scope.
        first = moved[0]
        self.site = self._new_site(outer, None)
        self.site.rank = first.rank
        outer.sites.insert(start, self.site)
        return block


def _deepen(site: Site) -> None:
    for block in site.blocks:
        block.depth += 1
        for inner in block.sites:
            _deepen(inner)
