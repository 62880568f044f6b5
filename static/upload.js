// The first page: drop a file anywhere, see it go up, and get the result in place.
// Starting plotly.js takes longer than most analyses, so it starts while the visitor chooses, and the page is kept.
const form = document.getElementById("upload");
const progress = form.querySelector("progress");
const refusal = document.getElementById("refusal");
const firstPath = location.pathname;
const scripts = new Map();

function load(address) {
  if (!scripts.has(address)) {
    const script = Object.assign(document.createElement("script"), { src: address });
    scripts.set(address, new Promise((onload, onerror) => document.head.append(Object.assign(script, { onload, onerror }))));
  }
  return scripts.get(address);
}

async function show(page, address) {
  history.pushState(null, "", address);
  document.title = page.title;
  document.body.replaceWith(page.body);
  scrollTo(0, 0);
  Object.assign(document.querySelector("h1"), { tabIndex: -1 }).focus();
  for (const script of page.head.querySelectorAll("script")) await load(script.getAttribute("src"));
}

function refuse(message) {
  const paragraph = Object.assign(document.createElement("p"), { className: "refusal", role: "alert", textContent: message });
  refusal.replaceChildren(paragraph);
  paragraph.scrollIntoView({ block: "nearest" });
}

function answered({ responseText, responseURL }, contentType, action) {
  if (contentType?.includes("json")) return refuse(JSON.parse(responseText).detail);
  const page = new DOMParser().parseFromString(responseText, "text/html");
  if (page.querySelector(".answers")) return show(page, responseURL);
  if (responseURL !== action) return location.assign(responseURL);
  refuse((page.querySelector(".refusal") ?? page.querySelector(".lead") ?? page.body).textContent);
}

function send(event) {
  event.preventDefault();
  if (!progress.hidden) return;
  const { action } = event.target;
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.upload.onload = () => progress.removeAttribute("value");
  request.onload = () => answered(request, request.getResponseHeader("Content-Type"), action);
  request.onerror = () => refuse("The upload did not arrive. The server may be down, or the file over its size limit.");
  request.onloadend = () => (progress.hidden = true);
  request.open("POST", action);
  request.send(new FormData(event.target));
  progress.hidden = false;
}

for (const each of document.forms) each.addEventListener("submit", send);

document.body.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  form.classList.add("dragging");
});
document.body.addEventListener("dragleave", () => form.classList.remove("dragging"));
document.body.addEventListener("drop", (event) => {
  const { files } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  form.classList.remove("dragging");
  if (files.length > 1) return refuse("Drop one file. Several samples go in one table.");
  form.elements.file.files = files;
  form.querySelector("[type=submit]").focus();
});

// Forward to a result that was shown in place changes only the address.
window.onpopstate = () => location.pathname !== firstPath && location.reload();
window.addEventListener("load", () => load(form.dataset.plotly));
