// The upload form: drop a file anywhere on the page, and see that work has begun.
const form = document.getElementById("upload");
const { file, text } = form.elements;
const progress = form.querySelector("progress");
const submit = form.querySelector("[type=submit]");

document.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  form.classList.add("dragging");
});
document.addEventListener("dragleave", () => form.classList.remove("dragging"));
document.addEventListener("drop", (event) => {
  const { files } = event.dataTransfer;
  if (!files.length) return;
  event.preventDefault();
  form.classList.remove("dragging");
  file.files = files;
  check();
  submit.focus();
});

// A chosen file cannot be put back into the form after a refusal, so catch these before sending.
function check() {
  const pasted = text.value.trim() !== "";
  file.setCustomValidity(file.files.length > 1 ? "Choose one file. Several samples go in one table." : "");
  text.setCustomValidity(pasted && file.files.length ? "A file is chosen too. Clear this text, or reload the page." : "");
}
form.addEventListener("input", check);
form.addEventListener("submit", () => (progress.hidden = false));
window.addEventListener("pageshow", () => (progress.hidden = true));
