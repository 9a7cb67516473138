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
  const [input, select, output] = filter.querySelectorAll("input, select, output");
  const texts = findings.map((each) => `${each.id} ${each.firstElementChild.textContent}`.toLowerCase());
  const apply = () => {
    const words = input.value.toLowerCase().split(/\s+/);
    findings.forEach((each, index) => {
      const kind = !select.value || each.dataset.kind === select.value;
      each.hidden = !(kind && words.every((word) => texts[index].includes(word)));
    });
    output.value = `${findings.filter((each) => !each.hidden).length} of ${findings.length} shown`;
  };
  input.addEventListener("input", apply);
  select.addEventListener("change", apply);
  filter.hidden = false;
}
