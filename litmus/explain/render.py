"""A picture as text and as Graphviz's DOT."""

from litmus.explain.picture import Picture

#: The colours that papers on memory models give these relations.
_COLOURS = {"rf": "#c62828", "co": "#1565c0", "fr": "#e07b00", "po": "#212121"}


def colour_of(relation: str) -> str:
    return _COLOURS.get(relation, "#6a1b9a")


def as_text(picture: Picture) -> str:
    lines = [picture.title]
    rows = [row for column in picture.columns for row in column.rows]
    width = max((len(f"{row.name}: {row.action}") for row in rows), default=0)
    for column in picture.columns:
        lines += ["", column.title]
        for row in column.rows:
            event = f"{row.name}: {row.action}" if row.name else ""
            lines.append(f"  {event:<{width}}   {row.code}".rstrip())
    relations = sorted({arrow.relation for arrow in picture.arrows} - {"po"})
    lines += [""] * bool(relations)
    for relation in relations:
        pairs = [f"{arrow.source}->{arrow.target}" for arrow in picture.arrows if arrow.relation == relation]
        lines.append(f"{relation}: {' '.join(sorted(pairs))}")
    return "\n".join([*lines, *[""] * bool(picture.notes), *picture.notes]) + "\n"


def _quoted(*lines: str) -> str:
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines if line)
    return '"' + "".join(f"{line}\\l" for line in escaped) + '"'


def as_dot(picture: Picture) -> str:
    lines = [
        "digraph execution {",
        f"  label={_quoted(picture.title, *picture.notes)}; labeljust=l; fontname=monospace; newrank=true;",
        "  node [shape=box, fontname=monospace, fontsize=10]; edge [fontname=monospace, fontsize=10];",
    ]
    for number, column in enumerate(picture.columns):
        lines.append(f"  subgraph cluster_{number} {{ label={_quoted(column.title)}; color=gray;")
        nodes = [row.name or f"{number}.{place}" for place, row in enumerate(column.rows)]
        for node, row in zip(nodes, column.rows, strict=True):
            label = _quoted(f"{row.name}: {row.action}" if row.name else "", row.code)
            lines.append(f'    "{node}" [label={label}{"" if row.name else ", shape=plain"}];')
        if len(nodes) > 1:
            lines.append("    " + " -> ".join(f'"{node}"' for node in nodes) + " [style=invis];")
        lines.append("  }")
    for arrow in picture.arrows:
        colour = colour_of(arrow.relation)
        lines.append(
            f'  "{arrow.source}" -> "{arrow.target}" [xlabel={_quoted(arrow.relation)}, color="{colour}", '
            f'fontcolor="{colour}", penwidth={3 if arrow.marked else 1}, constraint=false];'
        )
    return "\n".join([*lines, "}"]) + "\n"
