// The false-alarm rate that is asked for, against the rate that normal tracks give.

/** `check` is what offpath/evaluation/rate_check.py gives. */
function rateCard(title, note, check) {
  if (!check) return null;
  const rows = check.rates.map((rate, i) => {
    const [flagged, least, most] = [check.flagged[i], check.least[i], check.most[i]];
    const finding = flagged > most ? "too many" : flagged < least ? "fewer" : "plausible";
    return { rate, flagged, least, most, finding, grade: flagged > most ? "bad" : "good" };
  });
  const lowest = Math.min(rows[0].rate, 1 / check.tracks) / 2.5;
  const share = (count) => Math.max(count / check.tracks, lowest); // a count of 0 sits on the axis
  const highest = Math.max(
    ...rows.map((row) => share(Math.max(row.flagged, row.most))),
    rows.at(-1).rate,
  );
  const decades = (low, high) =>
    [1e-5, 1e-4, 0.001, 0.01, 0.1, 1].filter((v) => v >= low && v <= high);
  const logarithmic = {
    warp: Math.log,
    say: (value) => (value === lowest ? "none" : percent(value)),
  };
  const [first, last] = [rows[0].rate, rows.at(-1).rate];
  const plot = chart(
    `${title}: the asked rate against the share flagged`,
    {
      ...logarithmic,
      title: "Asked rate",
      range: [first / 1.15, last * 1.15],
      ticks: decades(first, last),
    },
    {
      ...logarithmic,
      title: "Share flagged",
      range: [lowest, highest * 1.2],
      ticks: [lowest, ...decades(2 * lowest, highest)],
    },
    (at) => {
      const edge = (name) => rows.map((row) => at(row.rate, share(row[name])));
      return [
        line([...edge("least"), ...edge("most").reverse()], { class: "band" }),
        line([at(first, first), at(last, last)], { class: "diagonal" }),
        edge("flagged").map((point, i) => dot(point, 4.5, { class: rows[i].grade })),
      ];
    },
  );
  const figures = table(
    ["Asked", "Flagged", "Share", "By chance", ""],
    rows.map((row) => [
      row.rate === report.rate
        ? html("strong", {}, `${percent(row.rate, 3)} (set)`)
        : percent(row.rate, 3),
      whole(row.flagged),
      percent(row.flagged / check.tracks),
      `${whole(row.least)} to ${whole(row.most)}`,
      html("span", { class: row.grade }, row.finding),
    ]),
  );
  return card(title, note(check), html("div", { class: "beside" }, plot, figures));
}

function calibrationChapter({ held_out: heldOut, given }) {
  const forwards = ({ calibrated_on: earlier, tracks }) =>
    `Thresholds set on the earlier ${whole(earlier)} held-out training tracks, and tried on the later ${whole(tracks)}. Rules are not counted.`;
  const asItIs = ({ tracks, broke_rules: rules }) =>
    `The model as it is, on the ${counted(tracks, "given track")} whose truth is normal.` +
    (rules ? ` ${whole(rules)} broke a rule, which alerts at any rate.` : "");
  return chapter(
    "Is the false-alarm rate kept?",
    "The band is what chance alone gives 95 times in 100, with this many tracks. A point above it " +
      "means more false alarms than were asked for, as when the scene has changed.",
    "wide",
    rateCard("Held-out tracks", forwards, heldOut),
    rateCard("Given normal tracks", asItIs, given),
  );
}
