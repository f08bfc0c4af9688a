// Correlations and degradation paths.
function drawCorrelations() {
  if (!data.correlations.length) return $("correlations").replaceChildren("This needs two sensors or more.");
  const names = data.sensors.map(literal);
  const roomy = $("correlations").clientWidth > 30 * names.length;
  plot($("correlations"), [{
    type: "heatmap", x: names, y: names, z: data.correlations[$("regime").selectedIndex][1], zmin: -1, zmax: 1,
    colorscale: [[0, "#b35806"], [0.5, "#f7f7f7"], [1, "#2166ac"]], colorbar: { thickness: 10 },
    texttemplate: roomy ? "%{z:.1f}" : "", textfont: { size: 10 }, hovertemplate: "%{x}, %{y}: %{z}<extra></extra>",
  }], { xaxis: axis("", { type: "category", dtick: 1 }), yaxis: axis("", { type: "category", dtick: 1, autorange: "reversed" }) });
}

function drawPaths() {
  if (!data.paths.length) return $("paths").replaceChildren("This needs engines with two sensors or more.");
  const byFault = $("colouring").value === "fault";
  const reach = Math.max(...data.paths.map((path) => Math.abs(path.pc2)), 1e-9);
  const named = new Set();
  const traces = data.paths.map((path) => {
    const group = byFault ? path.fault : path.pc2 < 0 ? "PC2 below 0 (darker: further)" : "PC2 above 0";
    const n = byFault ? [...data.classes, "unknown"].indexOf(path.fault) : path.pc2 < 0 ? 1 : 2;
    const first = !named.has(group) && Boolean(named.add(group));
    return {
      x: path.cycle, y: path.pc1, mode: "lines", line: { ...stroke(n), width: 1.3 }, name: literal(group), legendgroup: group, showlegend: first,
      opacity: byFault ? 0.75 : 0.25 + (0.75 * Math.abs(path.pc2)) / reach, hoverinfo: "text", text: literal(`${path.unit}: ${path.fault}, PC2 ${path.pc2}`),
    };
  });
  plot($("paths"), traces, { xaxis: axis("flight"), yaxis: axis("PC1, smoothed"), hovermode: "closest", showlegend: true });
}

function showView(name) {
  for (const other of ["engines", "data"]) {
    $(`${other}-view`).hidden = other !== name;
    $(`show-${other}`).setAttribute("aria-pressed", other === name);
  }
  if (name === "data") [drawCorrelations, drawPaths].forEach((draw) => draw());
}

$("regime").append(...data.correlations.map(([title]) => element("option", title)));
$("regime").onchange = drawCorrelations;
$("colouring").onchange = drawPaths;
$("show-engines").onclick = () => showView("engines");
$("show-data").onclick = () => showView("data");
