// Draws the Plotly figures that a page carries as JSON.

import { liveNetwork } from "./network.js";

function loadPlotly() {
  return new Promise((onload, onerror) => {
    const script = document.createElement("script");
    document.head.append(Object.assign(script, { src: "/static/plotly/plotly.min.js", onload, onerror }));
  });
}

async function draw(figure) {
  const canvas = figure.querySelector(".canvas");
  const given = JSON.parse(figure.querySelector("script").textContent);
  const { data, layout } = given.network ? await liveNetwork(given, canvas) : given;
  await Plotly.newPlot(canvas, data, layout, { displayModeBar: false, responsive: true });
  canvas.on("plotly_click", ({ points: [{ customdata: target, data: trace }] }) => {
    if (target && trace.meta === "link") location.assign(target);
    else if (target) location.search = new URLSearchParams({ sample: target });
  });
  for (const button of figure.querySelectorAll("[data-save]")) {
    const format = button.dataset.save;
    const options = { format, filename: figure.dataset.name, scale: format === "png" ? 3 : 1 };
    button.addEventListener("click", () => Plotly.downloadImage(canvas, options));
  }
}

export async function drawFigures(figures) {
  if (!figures.length) return;
  await loadPlotly();
  for (const figure of figures) {
    await draw(figure);
    await new Promise((resume) => setTimeout(resume)); // The first figure shows before the rest are drawn.
  }
  document.body.dataset.drawn = "true";
}
