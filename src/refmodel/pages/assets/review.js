const decisions = () => [...document.querySelectorAll(".proposal input:checked")].map((input) => input.value);

function showDecided() {
  const count = (wanted) => decisions().filter((decision) => decision === wanted).length;
  $("decided").textContent = `${count("accept")} accepted, ${count("reject")} rejected, ${count("open")} undecided`;
}

function drawDistribution(node, shown) {
  if (shown.series) {
    const traces = shown.series.map((series, n) => ({ x: shown.bins, y: series.share, name: literal(series.name), mode: "lines", line: { ...stroke(n), shape: "hvh" } }));
    const label = { x: shown.limit, text: "threshold", yref: "paper", y: 1, xanchor: "left", showarrow: false };
    return plot(node, traces, { xaxis: axis(shown.indicator), yaxis: axis("% of flights"), shapes: [upright(shown.limit, { width: 2 })], annotations: [label] });
  }
  const rates = shown.counts.map((count) => (100 * count.indicted) / Math.max(count.flights, 1));
  const error_x = { array: shown.counts.map((count, n) => 100 * count.high - rates[n]), arrayminus: shown.counts.map((count, n) => rates[n] - 100 * count.low) };
  plot(node, [{ type: "bar", orientation: "h", x: rates, y: shown.counts.map((count) => literal(count.name)), error_x, marker: { color: "#8fbbdd" } }],
    { xaxis: axis("% of flights on which it indicts", { rangemode: "tozero" }), yaxis: axis("", { type: "category" }) });
}

for (const details of document.querySelectorAll("details")) {
  details.ontoggle = () => details.open && drawDistribution(details.querySelector(".plot"), data.plots[details.dataset.number]);
}
$("accept-open").onclick = () => {
  for (const input of document.querySelectorAll("[value=open]:checked")) input.closest("fieldset").querySelector("[value=accept]").checked = true;
  showDecided();
};
$("save").onclick = () => {
  const chosen = decisions();
  const text = data.file.map((piece, n) => piece + (chosen[n] ?? "")).join("");
  element("a", "", { href: URL.createObjectURL(new Blob([text], { type: "application/yaml" })), download: "proposals.yaml" }).click();
};
document.onchange = showDecided;
showDecided();
