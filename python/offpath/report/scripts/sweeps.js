// How each model order was chosen. A selector's sweep is rows of JSON values, of its own design.

const REGION_NAMES = new Map([
  ["entry", "Entry regions"],
  ["turn", "Turning regions"],
  ["exit", "Exit regions"],
  ["stop", "Stopping regions"],
]);

const compact = (value) =>
  value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 4 });

/** `points` are [x, y, chosen], in order of x. */
function sweepChart(points, x, y) {
  const range = (values, pad) => {
    const [low, high] = [Math.min(...values), Math.max(...values)];
    return [low - pad * (high - low), high + pad * (high - low)];
  };
  return chart(
    `${y.title} against ${x.title}`,
    {
      range: range(
        points.map(([x]) => x),
        x.warp ? 0 : 0.04,
      ),
      say: compact,
      ...x,
    },
    {
      range: range(
        points.map(([, y]) => y),
        0.08,
      ),
      say: compact,
      ...y,
    },
    (at) => [
      line(
        points.map(([x, y]) => at(x, y)),
        { class: "curve" },
      ),
      points.map(([x, y, chosen]) =>
        dot(at(x, y), chosen ? 6 : 2.5, { class: chosen ? "chosen" : "tried" }),
      ),
    ],
  );
}

function sweepTable(sweep) {
  const columns = [...new Set(sweep.flatMap(Object.keys))];
  const say = (value) => (typeof value === "number" ? figure(value, 4) : String(value ?? ""));
  const rows = sweep.map((row) => columns.map((name) => say(row[name])));
  return html("div", { class: "scroller", tabindex: 0 }, table(columns, rows));
}

/** Rows of {group, order} and one figure make a curve for each group. Any others make a table. */
function sweepCards({ groups, orders, sweep }, noun, nameOf) {
  const isFigure = (name) =>
    name !== "order" && sweep.every((row) => typeof row[name] === "number");
  const measure = Object.keys(sweep[0] ?? {}).find(isFigure);
  if (
    measure &&
    sweep.every((row) => groups.includes(row.group) && typeof row.order === "number")
  ) {
    return groups.map((group, index) => {
      const rows = sweep.filter((row) => row.group === group);
      const points = rows.map((row) => [row.order, row[measure], row.order === orders[index]]);
      const title = measure.length <= 3 ? measure.toUpperCase() : spaced(measure);
      const plot =
        rows.length > 0 && sweepChart(points, { title: spaced(`${noun}s`), step: 1 }, { title });
      return card(nameOf(group), `${counted(orders[index], noun)} chosen`, plot);
    });
  }
  const chosen = `Chosen: ${groups.map((group, index) => `${group}: ${orders[index]}`).join(", ")}`;
  const weighed =
    sweep.length > 1 && sweep.every((row) => row.gamma > 0 && row.errors >= 0 && row.orders);
  if (!weighed) return card(spaced(`${noun}s`), chosen, sweep.length > 0 && sweepTable(sweep));
  const rows = sweep.toSorted((a, b) => a.gamma - b.gamma);
  const ticks = [rows[0].gamma, rows[Math.floor(rows.length / 2)].gamma, rows.at(-1).gamma];
  const x = {
    title: "Weight of the penalty, γ",
    warp: Math.log,
    ticks,
    say: (value) => figure(value),
  };
  const against = (title, measureOf) =>
    sweepChart(
      rows.map((row) => [row.gamma, measureOf(row), row.chosen]),
      x,
      { title, step: 1 },
    );
  return [
    card(
      "Fields: errors",
      "On tracks held out to choose γ",
      against("Errors", (row) => row.errors),
    ),
    card(
      "Fields: size",
      `${counted(sum(orders), noun)} chosen`,
      against("Fields", (row) => sum(row.orders)),
    ),
  ];
}

function sweepsChapter({ region_sweeps: regions, field_sweep: fields }) {
  return chapter(
    "How the model's size was chosen",
    "Each number of regions, and of vector fields, was picked from those tried here.",
    "small",
    regions.map((selection) =>
      sweepCards(selection, "region", (role) => REGION_NAMES.get(role) ?? role),
    ),
    fields && sweepCards(fields, "field", (label) => `Fields of ${label}`),
  );
}
