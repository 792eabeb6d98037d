// The model against the truth and the labels that came with the tracks.

function rocCard(detection) {
  const axis = (title) => ({ title, range: [0, 1], say: (value) => percent(value) });
  const plot = chart(
    "The ROC curve",
    axis("Normal tracks flagged"),
    axis("Unusual tracks flagged"),
    (at) => {
      const curve = detection.roc.map((point) => at(...point));
      return [
        line([...curve, at(1, 0)], { class: "band" }),
        line([at(0, 0), at(1, 1)], { class: "diagonal" }),
        line(curve, { class: "curve" }),
        dot(at(detection.false_alarms, detection.detections), 6, { class: "chosen" }),
      ];
    },
  );
  const kinds = detection.auc_by_kind.map(([kind, auc]) => [kind, auc.toFixed(3)]);
  const note =
    `The threshold, at the dot, flags ${percent(detection.detections, 3)} of ` +
    `${counted(detection.unusual, "unusual track")} and ${percent(detection.false_alarms)} of ` +
    `${counted(detection.normal, "normal one")}.`;
  const beside = html("div", { class: "beside" }, plot, table(["Given truth", "AUC"], kinds));
  return card(`Detection: AUC ${detection.auc.toFixed(3)}`, note, beside);
}

function confusionCard({ classes, confusion, accuracy }) {
  const rows = confusion.map((counts, given) => {
    const total = sum(counts);
    const cells = counts.map((count, said) => {
      const style = { "--share": count / (total || 1) };
      const kind = !count ? "cell none" : said === given ? "cell hit" : "cell miss";
      return html("span", { class: kind, style }, whole(count));
    });
    return [classes[given], ...cells];
  });
  const matrix = table(["Given \\ said", ...classes], rows);
  return card(
    `Activities: ${percent(accuracy, 4)} right`,
    `The confusion matrix of ${counted(sum(confusion.flat()), "labelled track")}.`,
    html(
      "div",
      { class: "scroller confusion", tabindex: 0, style: { "--classes": classes.length } },
      matrix,
    ),
  );
}

function accuracyChapter({ detection, classification }) {
  return chapter(
    "Is it right?",
    "Against the truth and label columns of the given tracks.",
    "wide",
    detection && rocCard(detection),
    classification && confusionCard(classification),
  );
}
