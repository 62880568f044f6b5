// What a result page adds with JavaScript, figures apart: copying, asking without a reload, and sorting offline.
function revealCopyButtons() {
  // Browsers offer the clipboard only over HTTPS and on loopback.
  for (const button of document.querySelectorAll("[data-copy]")) button.hidden = !navigator.clipboard;
}
revealCopyButtons();

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const sentences = [...target.parentElement.querySelectorAll(".statement, .doubt")];
  await navigator.clipboard.writeText(sentences.map((sentence) => sentence.textContent).join(" "));
  target.textContent = "Copied";
});

// The server answers, and every part of the page that depends on the question is brought up to date.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-asks]")) return;
  event.preventDefault();
  const address = new URL(form.action);
  address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const focused = document.activeElement.id;
  try {
    const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
    for (const part of document.querySelectorAll("[data-asked]")) part.replaceChildren(...page.getElementById(part.id).childNodes);
    history.replaceState(null, "", address);
    (document.querySelector("[aria-invalid]") ?? document.getElementById(focused))?.focus();
    revealCopyButtons();
  } catch {
    // Let the browser show what went wrong.
    location.assign(address);
  }
});

// The way back from a sample leads to the table as it was left: its tab, its order and its page.
const back = document.querySelector("[data-back]");
if (back) back.search = sessionStorage.getItem(back.pathname) ?? back.search;
document.addEventListener("click", ({ target }) => {
  if (target.matches("td a") && location.protocol !== "file:") sessionStorage.setItem(location.pathname, location.search);
});

// The server sorts a served table. The offline file has no server, and holds every row.
const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(table, header) {
  const numeric = header.classList.contains("number");
  const current = header.getAttribute("aria-sort");
  const ascending = current ? current === "descending" : !numeric;
  const sign = ascending ? 1 : -1;
  const rows = [...table.querySelectorAll("tbody tr:not(.pinned)")].sort((first, second) => {
    const [a, b] = [first, second].map((row) => row.cells[header.cellIndex]);
    if (!numeric) return sign * collator.compare(a.textContent, b.textContent);
    // Missing values go last either way.
    if (!a.dataset.value || !b.dataset.value) return !a.dataset.value - !b.dataset.value;
    return sign * (a.dataset.value - b.dataset.value);
  });
  table.tBodies[0].prepend(...rows);
  for (const other of header.parentElement.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

for (const header of document.querySelectorAll("[data-sortable] th")) {
  const button = document.createElement("button");
  button.append(...header.childNodes);
  button.addEventListener("click", () => sortBy(header.closest("table"), header));
  header.append(button);
}
