// Selecting and deciding in the inbox by keyboard. The form works without this.
const form = document.getElementById("deciding");
const boxes = [...form.querySelectorAll("[name=request]")];
const { all, comment, keys } = form.elements;

function decide(verdict, here) {
  if (!boxes.some((box) => box.checked)) {
    if (!here) return;
    here.click();
  }
  if (verdict === "deny" && !comment.value.trim()) comment.focus();
  else form.requestSubmit(form.querySelector(`[name=verdict][value=${verdict}]`));
}

const move = (here, by) => boxes[here ? boxes.indexOf(here) + by : 0]?.focus();
const actions = {
  j: (here) => move(here, 1),
  k: (here) => move(here, -1),
  x: (here) => here?.click(),
  s: () => all.click(),
  o: (here) => here?.closest("tr").querySelector("a.button").click(),
  a: (here) => decide("approve", here),
  d: (here) => decide("deny", here),
};

document.addEventListener("keydown", (event) => {
  if (event.target === comment && event.key === "Escape") (boxes.find((box) => box.checked) ?? boxes[0]).focus();
  const typing = event.target.matches("textarea, select, input:not([type=checkbox])");
  const held = event.repeat && !"jk".includes(event.key);
  if (typing || held || !keys.checked || event.ctrlKey || event.metaKey || event.altKey || !actions[event.key]) return;
  event.preventDefault();
  actions[event.key](event.target.closest("tr")?.querySelector("[name=request]"));
});
keys.addEventListener("change", () => localStorage.setItem("inbox-keys", keys.checked));

keys.checked = localStorage.getItem("inbox-keys") !== "false";
for (const part of form.querySelectorAll(".scripted")) part.hidden = false;
