// The page is whole without this. It adds the filter, and opens the finding that a link names.
const findings = [...document.querySelectorAll(".finding")];

function openLinked() {
  const linked = document.querySelector(".finding:target");
  if (linked) {
    linked.open = true;
    linked.scrollIntoView();
  }
}
addEventListener("hashchange", openLinked);
addEventListener("load", openLinked);

const filter = document.getElementById("filter");
if (filter) {
  const [input, kinds, compilers, output] = filter.querySelectorAll("input, select, output");
  const textsOf = (each, selector) => [...each.querySelectorAll(selector)].map((part) => part.textContent);
  const texts = findings.map((each) =>
    [each.id, ...textsOf(each, ":scope > summary, .group, .compilers")].join(" ").toLowerCase());
  const commands = findings.map((each) => textsOf(each, ".compilers code"));
  const apply = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    findings.forEach((each, index) => {
      const kind = !kinds.value || each.dataset.kind === kinds.value;
      const compiler = !compilers.value || commands[index].includes(compilers.value);
      each.hidden = !(kind && compiler && words.every((word) => texts[index].includes(word)));
    });
    output.value = `${findings.filter((each) => !each.hidden).length} of ${findings.length} shown`;
  };
  input.addEventListener("input", apply);
  filter.addEventListener("change", apply);
  apply();
  filter.hidden = false;
}
