// Draws the figures that the server built, one at a time so that the page stays responsive.
const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true };
const EXPORT = { width: 900, height: 560 };
const PRINT_SCALE = 3;

async function draw(figure) {
  const plot = figure.querySelector(".plot");
  const { data, layout } = JSON.parse(figure.querySelector("script").textContent);
  await Plotly.newPlot(plot, data, layout, CONFIG);
  for (const button of figure.querySelectorAll("[data-format]")) {
    const { format } = button.dataset;
    const scale = format === "png" ? PRINT_SCALE : 1;
    button.onclick = () => Plotly.downloadImage(plot, { ...EXPORT, format, scale, filename: figure.dataset.name });
  }
  const reveal = figure.querySelector("[data-reveal]");
  reveal?.addEventListener("click", () => {
    const visible = reveal.ariaPressed !== "true";
    reveal.ariaPressed = visible;
    Plotly.restyle(plot, { visible }, data.flatMap((trace, index) => (trace.meta === "optional" ? [index] : [])));
  });
  for (const button of figure.querySelectorAll("button")) button.hidden = false;
}

// A figure in a closed fold has no size, so it waits until the fold opens.
async function drawWithin(container) {
  for (const figure of container.querySelectorAll("figure")) {
    if (figure.dataset.state || figure.closest("details:not([open])")) continue;
    figure.dataset.state = "drawing";
    // One figure's fault must not stop the rest.
    await draw(figure).catch(reportError);
    figure.dataset.state = "drawn";
    // Unlike a timer, a message is not slowed down in a background tab.
    await new Promise((resume) => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = resume;
      port2.postMessage(null);
    });
  }
}

document.addEventListener("toggle", (event) => drawWithin(event.target), true);
drawWithin(document);
