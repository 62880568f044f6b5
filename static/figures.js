// Draws the figures that the server built, one at a time so that the page stays responsive, and exports them.
const CONFIG = { displayModeBar: false, showSendToCloud: false, responsive: true };
// The width of a journal's page, and of A4 within its margins.
const PRINT_MILLIMETRES = 180;
const PNG_SCALE = 300 / 96;
// The PNG chunk that declares 11,811 pixels a metre, which is 300 an inch, with its length and checksum.
const PNG_RESOLUTION = Uint8Array.of(0, 0, 0, 9, 112, 72, 89, 115, 0, 0, 46, 35, 0, 0, 46, 35, 1, 120, 165, 63, 118);
const PNG_HEADER_BYTES = 33;
// So that two figures and their captions fit on a sheet.
const PRINTED_HEIGHT = 340;

const specOf = (figure) => JSON.parse(figure.querySelector("script").textContent);

// The figure as it is on show, at its size on paper. A journal sets its own title and caption, so they can be left off.
async function standalone(figure, format, captioned) {
  const { layout, print, height: bareHeight } = specOf(figure);
  const { width, height } = captioned ? print : { ...print, height: bareHeight };
  const drawing = { data: figure.querySelector(".plot").data, layout: { ...layout, ...(captioned ? print : { width, height }) } };
  const image = await Plotly.toImage(drawing, { format, width, height, scale: format === "png" ? PNG_SCALE : 1, imageDataOnly: true });
  if (format === "png") {
    const bytes = Uint8Array.from(atob(image), (letter) => letter.charCodeAt(0));
    return new Blob([bytes.slice(0, PNG_HEADER_BYTES), PNG_RESOLUTION, bytes.slice(PNG_HEADER_BYTES)], { type: "image/png" });
  }
  const size = `width="${PRINT_MILLIMETRES}mm" height="${((PRINT_MILLIMETRES * height) / width).toFixed(1)}mm"`;
  return new Blob([image.replace(/width="\d+" height="\d+"/, size)], { type: "image/svg+xml" });
}

async function download(figure, format) {
  const captioned = figure.querySelector("[data-captioned]").checked;
  const name = `${figure.dataset.subject.slice(0, 60)} ${figure.dataset.name}${captioned ? "" : " bare"}`.replace(/[^\p{L}\p{N}]+/gu, "-");
  const href = URL.createObjectURL(await standalone(figure, format, captioned));
  Object.assign(document.createElement("a"), { href, download: `${name}.${format}` }).click();
}

async function draw(figure) {
  const plot = figure.querySelector(".plot");
  const { data, layout } = specOf(figure);
  // The page has already given the plot its height.
  await Plotly.newPlot(plot, data, { ...layout, height: undefined }, CONFIG);
  for (const button of figure.querySelectorAll("[data-format]")) button.onclick = () => download(figure, button.dataset.format);
  const reveal = figure.querySelector("[data-reveal]");
  reveal?.addEventListener("click", () => {
    const visible = reveal.ariaPressed !== "true";
    reveal.ariaPressed = visible;
    Plotly.restyle(plot, { visible }, data.flatMap((trace, index) => (trace.meta === "optional" ? [index] : [])));
  });
  for (const tool of figure.querySelectorAll("button, label")) tool.hidden = false;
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

function resizeAll(sizeOf) {
  for (const figure of document.querySelectorAll("figure[data-state=drawn]")) Plotly.relayout(figure.querySelector(".plot"), sizeOf(figure));
}

addEventListener("beforeprint", () =>
  resizeAll((figure) => {
    const { layout, print } = specOf(figure);
    return { width: print.width, height: layout.height ?? PRINTED_HEIGHT };
  }),
);
addEventListener("afterprint", () => resizeAll(() => ({ width: null, height: null, autosize: true })));
document.addEventListener("toggle", (event) => drawWithin(event.target), true);
drawWithin(document);
