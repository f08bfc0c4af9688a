// One engine's flights, up to the slider.
const details = new Map(data.engines.map((engine) => [engine.unit, engine]));
const percent = (p) => (p === null ? "" : p > 0.99 ? ">99%" : p < 0.01 ? "<1%" : `${Math.round(100 * p)}%`);
const HEALTHY_BAND = 3;
let engine = null;
let replay = null;

function showEngine(unit) {
  stopReplay();
  engine = details.get(unit);
  $("engine").textContent = `Engine ${unit}`;
  $("detail").hidden = !engine;
  $("no-detail").hidden = Boolean(engine);
  if (!engine) return;
  $("slider").max = engine.cycle.length - 1;
  $("slider").value = $("slider").max;
  const latest = engine.drift.map((values) => Math.abs(values.at(-1) ?? 0));
  $("sensor").selectedIndex = data.banded ? latest.indexOf(Math.max(...latest)) : 0;
  showFlight();
}

function showFlight() {
  const at = Number($("slider").value);
  const fault = engine.fault[at];
  $("flight").textContent = `Flight ${engine.cycle[at]}`;
  $("slider").setAttribute("aria-valuetext", $("flight").textContent);
  const since = fault === data.nominal ? "" : ` since ${engine.since[at]}`;
  const life = engine.life ? ` · remaining life ${engine.life[at]}` : "";
  $("verdict").replaceChildren(
    element("strong", fault, { class: fault === data.nominal ? "" : "fault" }), ` ${percent(engine.probability[at])}${since}${life}`);
  const suspect = engine.suspect_sensor?.[at] ? `Suspect sensor: ${engine.suspect_sensor[at]}. ` : "";
  $("evidence").textContent = suspect + (engine.evidence[at] ? `Evidence: ${engine.evidence[at]}` : "No evidence of a fault.");
  drawEngine(at);
}

function drawEngine(at) {
  const line = (y, more) => ({ x: engine.cycle.slice(0, at + 1), y: y.slice(0, at + 1), mode: at ? "lines" : "markers", ...more });
  const frame = (yaxis, shapes = [], labels = []) => ({
    xaxis: { range: engine.cycle.length > 1 ? [engine.cycle[0], engine.cycle.at(-1)] : undefined, zeroline: false },
    yaxis,
    shapes: [...shapes, ...engine.events.map(([x]) => upright(x, { width: 1, dash: "dash" }))],
    annotations: [...labels, ...engine.events.map(([x, text]) => (
      { x, text, yref: "paper", y: 0.5, textangle: -90, xanchor: "right", showarrow: false }))],
  });
  plot($("beliefs"), engine.beliefs.map(([n, p]) => line(p, { name: literal(data.classes[n]), line: stroke(n) })),
    frame(axis("probability", { range: [-0.04, 1.04] })));
  if (engine.rul) {
    const edge = { line: { width: 0 }, hoverinfo: "skip" };
    const ticks = [0, data.horizon / 2, data.horizon];
    plot($("life"), [line(engine.rul_low, edge), line(engine.rul_high, { ...edge, fill: "tonexty", fillcolor: "#0072b230" }),
      line(engine.rul, { line: { color: "#0072b2" }, text: engine.life, hoverinfo: "x+text" })],
    { ...frame(axis("cycles", { range: [0, data.horizon * 1.05], tickvals: ticks, ticktext: [0, ticks[1], `${data.horizon}+`] })), showlegend: false });
  }
  if (!data.sensors.length) return;
  const values = engine.drift[$("sensor").selectedIndex];
  const known = [...values.filter((value) => value !== null), -HEALTHY_BAND - 1, HEALTHY_BAND + 1];
  const band = { type: "rect", xref: "paper", x0: 0, x1: 1, y0: -HEALTHY_BAND, y1: HEALTHY_BAND, fillcolor: "#009e7326", line: { width: 0 }, layer: "below" };
  const label = { text: "healthy band", xref: "paper", x: 1, y: -HEALTHY_BAND, yanchor: "top", showarrow: false, font: { color: "#00614a" } };
  plot($("trend"), [line(values, { line: { color: "#1c2630", width: 1.2 }, name: "" })], data.banded
    ? frame(axis("drift (sd of noise)", { range: [Math.min(...known) - 3, Math.max(...known) + 1] }), [band], [label])
    : frame(axis("reading")));
}

function stopReplay() {
  clearInterval(replay);
  replay = null;
  $("play").setAttribute("aria-pressed", "false");
}

$("play").onclick = () => {
  if (replay) return stopReplay();
  const slider = $("slider");
  if (slider.value === slider.max) slider.value = 0;
  $("play").setAttribute("aria-pressed", "true");
  replay = setInterval(() => {
    slider.value = Number(slider.value) + Math.ceil(slider.max / 100);
    showFlight();
    if (slider.value === slider.max) stopReplay();
  }, 120);
};
$("slider").oninput = $("sensor").onchange = showFlight;
$("sensor").append(...data.sensors.map((name) => element("option", name)));
$("life-part").hidden = data.horizon === null;
$("trend-part").hidden = !data.sensors.length;
