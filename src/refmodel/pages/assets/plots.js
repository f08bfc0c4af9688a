"use strict";
const data = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);

// Series differ in dash as well as in colour.
const COLOURS = ["#56626e", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#b58900", "#6a3d9a"];
const DASHES = ["dot", "solid", "dash", "dashdot", "longdash", "longdashdot"];
const stroke = (n) => ({ color: COLOURS[n % COLOURS.length], dash: DASHES[n % DASHES.length], width: 2 });

// Plotly reads markup in names and titles.
const literal = (text) => String(text).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");
const axis = (title, more) => ({ title: { text: literal(title), standoff: 6 }, automargin: true, zeroline: false, ...more });

function element(tag, text, attributes = {}) {
  const node = document.createElement(tag);
  node.textContent = text;
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function plot(node, traces, layout) {
  const shared = {
    margin: { l: 52, r: 12, t: 12, b: 30 },
    font: { family: "system-ui, sans-serif", size: 12 },
    legend: { orientation: "h", x: 0, y: 1.02, yanchor: "bottom" },
    dragmode: false,
  };
  Plotly.react(node, traces, { ...shared, ...layout }, { responsive: true, displayModeBar: false });
}

const upright = (x, line) => ({ type: "line", yref: "paper", x0: x, x1: x, y0: 0, y1: 1, line });
