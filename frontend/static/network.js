// The network of organ signatures, redrawn as its thresholds move.

const markers = (more) => ({ type: "scatter", mode: "markers", meta: "link", hoverinfo: "text", ...more });

function traces({ nodes, edges }, type, colours) {
  const node = new Map(nodes.map((each) => [each.name, each]));
  const ends = (axis) => edges.flatMap((e) => [node.get(e.source)[axis], node.get(e.target)[axis], null]);
  // An edge's arrowhead lies two thirds along it, so that the two ways of a pair can both be chosen.
  const heads = (axis) => edges.map((e) => (node.get(e.source)[axis] + 2 * node.get(e.target)[axis]) / 3);
  const angle = ({ source, target }) => {
    const [from, to] = [node.get(source), node.get(target)];
    return (Math.atan2(to.x - from.x, to.y - from.y) * 180) / Math.PI;
  };
  const groups = colours.map(([name, color]) => {
    const own = nodes.filter((each) => each.reference === name);
    return markers({
      name,
      showlegend: true,
      x: own.map((each) => each.x),
      y: own.map((each) => each.y),
      hovertext: own.map((each) => `${each.name} (${each.alias})`),
      customdata: own.map((each) => `/signatures/signal-2020/${each.name}?type=${type}`),
      marker: { color, size: 12, line: { color: "white", width: 1 } },
    });
  });
  const named = groups.filter((each) => each.x.length > 1);
  const middle = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
  return [
    { type: "scatter", mode: "lines", x: ends("x"), y: ends("y"), line: { color: "#c9d0d8", width: 0.6 }, hoverinfo: "skip", showlegend: false },
    markers({
      showlegend: false,
      x: heads("x"),
      y: heads("y"),
      hovertext: edges.map((e) => `${e.source} is ${Math.round(100 * e.weight)}% of a fit to ${e.target}, at a cosine of ${e.cosine.toFixed(3)}`),
      customdata: edges.map((e) => `/explore/network/fit?${new URLSearchParams({ type, target: e.target, organ: e.source_organ })}`),
      marker: { symbol: "triangle-up", size: 5, color: "#9aa5b1", angle: edges.map(angle) },
    }),
    ...groups.filter((each) => each.x.length),
    {
      type: "scatter",
      mode: "text",
      showlegend: false,
      hoverinfo: "skip",
      x: named.map((each) => middle(each.x)),
      y: named.map((each) => middle(each.y)),
      text: named.map((each) => each.name),
      textfont: { size: 13, weight: 600, color: "#1f2933", shadow: "auto" },
    },
  ];
}

export async function liveNetwork({ network: type, colours, layout }, canvas) {
  const form = document.querySelector("#thresholds");
  const whole = await (await fetch(`/api/v1/network?type=${type}`)).json();

  function current() {
    const [weight, cosine] = [form.min_weight, form.min_cosine].map((input) => {
      input.nextElementSibling.value = input.value;
      return input.valueAsNumber;
    });
    const edges = whole.edges.filter((each) => each.weight >= weight && each.cosine >= cosine);
    const linked = new Set(edges.flatMap((each) => [each.source, each.target]));
    const nodes = whole.nodes.filter((each) => linked.has(each.name) || !weight);
    const query = new URLSearchParams(new FormData(form));
    document.querySelector("#edges").href = `/api/v1/network?${query}&format=tsv`;
    document.querySelector("#shown").textContent =
      `${nodes.length} of ${whole.nodes.length} signatures and ${edges.length.toLocaleString("en")} of ${whole.edges.length.toLocaleString("en")} edges are shown.`;
    return traces({ nodes, edges }, type, colours);
  }

  // The axes keep still as nodes come and go.
  for (const axis of ["x", "y"]) {
    const places = whole.nodes.map((each) => each[axis]);
    layout[`${axis}axis`].range = [Math.min(...places) - 1, Math.max(...places) + 1];
  }
  form.addEventListener("input", () => Plotly.react(canvas, current(), layout));
  form.addEventListener("change", () => history.replaceState(null, "", `?${new URLSearchParams(new FormData(form))}`));
  return { data: current(), layout };
}
