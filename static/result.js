// What a result page adds with JavaScript, figures apart: copying, asking without a reload, and sorting offline.
function revealCopyButtons() {
  // Browsers offer the clipboard only over HTTPS and on loopback.
  for (const button of document.querySelectorAll("[data-copy]")) button.hidden = !navigator.clipboard;
}
revealCopyButtons();

document.addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  const sentences = [...target.parentElement.querySelectorAll(".statement")];
  await navigator.clipboard.writeText(sentences.map((sentence) => sentence.textContent).join(" "));
  target.textContent = "Copied";
});

// A cell on one line, with its interval in brackets. As in the CSV, a label must not run as a formula.
function cellText(cell) {
  const text = [...cell.childNodes].map((node) => (node.nodeName === "SMALL" ? `(${node.textContent})` : node.textContent)).join("");
  const line = text.replace(/\s+/g, " ").trim();
  return cell.matches("td.number") ? line : asText(line);
}
const asText = (label) => label.replace(/^"?[=+\-@＝＋－＠]/, "'$&");

// A card's rows, with their title and caption: as a table for a word processor, and with tabs for anything else.
function tableToPaste(card) {
  const title = asText(card.querySelector("h3").textContent);
  const caption = asText(card.querySelector(".caption span").textContent.replace(/([Ss])mall print is/, (_, s) => `${s === "S" ? "In" : "in"} brackets is`));
  const table = card.querySelector("table");
  const rows = [...table.rows].map((row) => [...row.cells].map(cellText));
  const element = (name, ...children) => {
    const made = document.createElement(name);
    made.append(...children);
    return made;
  };
  const body = rows.map((row, place) => element("tr", ...row.map((text) => element(place ? "td" : "th", text))));
  const field = (text) => (text.includes('"') ? `"${text.replaceAll('"', '""')}"` : text);
  return {
    "text/html": element("div", element("p", element("b", title)), element("table", ...body), element("p", caption)).innerHTML,
    "text/plain": [[title], ...rows, [caption]].map((row) => row.map(field).join("\t")).join("\n").trimEnd(),
  };
}

for (const button of document.querySelectorAll("[data-copy-table]")) {
  button.hidden = false;
  let card = button.closest(".table");
  button.addEventListener("click", async () => {
    // A page shows only the start of a long table.
    if (button.dataset.copyTable) {
      button.textContent = "Fetching all rows";
      const whole = await fetched(button.dataset.copyTable).then((page) => page.getElementById(card.id), () => null);
      if (!whole) return (button.textContent = "Not copied. Try again");
      [card, button.dataset.copyTable] = [whole, ""];
    }
    // Unlike navigator.clipboard, the copy event is there over plain HTTP too.
    const fill = (event) => {
      event.preventDefault();
      for (const [type, content] of Object.entries(tableToPaste(card))) event.clipboardData.setData(type, content);
    };
    document.addEventListener("copy", fill);
    // A browser lets a page copy only just after a click.
    button.textContent = document.execCommand("copy") ? "Copied" : "Ready. Press to copy";
    document.removeEventListener("copy", fill);
  });
}

async function fetched(address) {
  return new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
}

// The server answers, and every part of the page that depends on the question is brought up to date.
document.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!form.matches("[data-asks]")) return;
  event.preventDefault();
  const address = new URL(form.action);
  address.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const focused = document.activeElement.id;
  try {
    const page = await fetched(address);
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
