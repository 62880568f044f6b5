// What every form gains with JavaScript: one press sends it once, and files show their progress and outlive a refusal.
const upload = document.getElementById("upload");

function refuse(form, message) {
  const paragraph = Object.assign(document.createElement("p"), { className: "refusal", role: "alert", textContent: message });
  form.querySelector(".refusal")?.remove();
  form.prepend(paragraph);
  paragraph.scrollIntoView({ block: "nearest" });
}

// The server sends the form again with its faults marked, but cannot put the chosen files back.
function showRefused(form, html) {
  const page = new DOMParser().parseFromString(html, "text/html");
  const marked = page.getElementById(form.id);
  if (!marked?.querySelector("[role=alert]")) return refuse(form, (page.querySelector("[role=alert], .lead") ?? page.body).textContent);
  for (const chosen of form.querySelectorAll("[type=file]")) marked.elements[chosen.name].files = chosen.files;
  form.replaceChildren(...marked.childNodes);
  (form.querySelector("[aria-invalid]") ?? form.querySelector("button")).focus();
  form.querySelector("[role=alert]")?.scrollIntoView({ block: "nearest" });
}

function sendFiles(form) {
  const progress = form.querySelector("progress");
  const request = new XMLHttpRequest();
  request.upload.onprogress = ({ loaded, total }) => (progress.value = loaded / total);
  request.upload.onload = () => progress.removeAttribute("value");
  request.onerror = () => refuse(form, "The upload did not arrive. The server may be down, or the file over its size limit.");
  request.onloadend = () => {
    if (request.status === 204) return location.assign(request.getResponseHeader("Location"));
    settle(form);
    if (request.status) showRefused(form, request.responseText);
  };
  request.open("POST", form.action);
  request.setRequestHeader("Accept", "text/html");
  request.setRequestHeader("X-Requested-With", "XMLHttpRequest");
  request.send(new FormData(form));
  progress.hidden = false;
}

function settle(form) {
  form.ariaBusy = null;
  for (const progress of form.querySelectorAll("progress")) progress.hidden = true;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  if (form.ariaBusy) return event.preventDefault();
  form.ariaBusy = "true";
  if (form.enctype !== "multipart/form-data") return;
  event.preventDefault();
  sendFiles(form);
});
// The back button may bring the page back as it was left.
addEventListener("pageshow", () => [...document.forms].forEach(settle));

if (upload) {
  const isOwnTarget = (event) => event.target.type === "file";
  document.body.addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files") || isOwnTarget(event)) return;
    event.preventDefault();
    upload.classList.add("dragging");
  });
  document.body.addEventListener("dragleave", () => upload.classList.remove("dragging"));
  document.body.addEventListener("drop", (event) => {
    upload.classList.remove("dragging");
    if (!event.dataTransfer.files.length || isOwnTarget(event)) return;
    event.preventDefault();
    upload.elements.file.files = event.dataTransfer.files;
    upload.querySelector(".primary").focus();
  });
}
