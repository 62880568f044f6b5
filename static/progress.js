// Follows a running analysis, and shows its result when it ends.
const bar = document.querySelector("progress");
const state = document.getElementById("state");
const RETRY_MILLISECONDS = 3000;

async function follow() {
  try {
    const reply = await fetch(`${bar.dataset.source}?wait=0.7`);
    if (reply.status === 404) return location.reload();
    const { status, progress } = await reply.json();
    if (status === "done" || status === "failed") return location.reload();
    if (progress.total > 1) {
      Object.assign(bar, { max: progress.total, value: progress.done });
      state.textContent = `Analysing: ${progress.done} of ${progress.total} steps done…`;
    } else {
      state.textContent = status === "queued" ? "Waiting for a worker…" : "Reading…";
    }
    follow();
  } catch {
    state.textContent = "The server is not answering. The analysis is safe, and this page keeps trying…";
    setTimeout(follow, RETRY_MILLISECONDS);
  }
}
follow();
