// Keeps "Select all" and the rows' boxes in step. Without this it selects every row, whatever the boxes show.
const all = document.querySelector("[name=all]");
const boxes = [...all.form.querySelectorAll("tbody [type=checkbox]")];

function follow(changed) {
  if (changed === all) for (const box of boxes) box.checked = all.checked;
  const count = boxes.filter((box) => box.checked).length;
  all.checked = count === boxes.length;
  all.indeterminate = count > 0 && !all.checked;
  document.getElementById("selected")?.replaceChildren(count);
}

all.form.addEventListener("change", ({ target }) => follow(target));
follow();
