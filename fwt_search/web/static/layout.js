// Justified rows: every photo keeps its shape, and every row but the last has the same width.

const HEADING_HEIGHT = 34;
const [TALLEST_LAST, TALLEST_BEFORE_HEADING, TALLEST_FIRST] = [1.15, 1.35, 1.6];

// Only a sliver is cropped, so that it can still be seen and clicked.
const aspectOf = (photo) => Math.min(Math.max(photo.width / photo.height, 0.4), 4);

/** Boxes for the photos, and for a heading over each photo at which `headingOf` changes, be it in mid-row.
    Rows are filled outwards from the photo at `origin`, so that photos which arrive at either end change none. */
export function justify(photos, { origin, width, rowHeight, gap, headingOf }) {
  const heightOf = (row) => (width - gap * (row.length - 1)) / row.reduce((sum, photo) => sum + aspectOf(photo), 0);
  const misfit = (row) => Math.abs(Math.log(heightOf(row) / rowHeight));

  function rowsOf(run) {
    const rows = [];
    for (const photo of run) {
      const row = rows.at(-1);
      const mayEnd = row && headingOf(photo) !== headingOf(row.at(-1)) && heightOf(row) < TALLEST_BEFORE_HEADING * rowHeight;
      if (!row || mayEnd || misfit([...row, photo]) > misfit(row)) rows.push([photo]);
      else row.push(photo);
    }
    return rows;
  }

  const above = rowsOf(photos.slice(0, origin).reverse()).map((row) => row.reverse());
  const rows = [...above.reverse(), ...rowsOf(photos.slice(origin))];
  if (rows.length > 1 && heightOf(rows[0]) > TALLEST_FIRST * rowHeight && origin) rows.splice(0, 2, rows[0].concat(rows[1]));

  const [boxes, headings] = [[], []];
  let top = 0;
  for (const row of rows) {
    const starts = (photo, place) => headingOf(photo) !== (place ? headingOf(row[place - 1]) : (headings.at(-1)?.text ?? ""));
    if (row.some(starts)) top += HEADING_HEIGHT;
    const exact = Math.min(heightOf(row), row === rows.at(-1) ? TALLEST_LAST * rowHeight : Infinity);
    const height = Math.round(exact);
    let edge = 0;
    row.forEach((photo, place) => {
      const left = Math.round(edge);
      boxes.push({ left, top, width: Math.round(edge + aspectOf(photo) * exact) - left, height });
      edge += aspectOf(photo) * exact + gap;
      if (!starts(photo, place)) return;
      const [before, box] = [headings.at(-1)?.box, { left, top: top - HEADING_HEIGHT, width: width - left, height: HEADING_HEIGHT }];
      if (before?.top === box.top) before.width = left - before.left;
      headings.push({ text: headingOf(photo), box });
    });
    top += height + gap;
  }
  return { boxes, headings, height: top };
}

/** The place of the nearest box in the next row down (1) or up (-1), or the same place if there is none. */
export function nearestInNextRow(boxes, place, direction) {
  const distance = (other) => Math.abs(middle(boxes[other]) - middle(boxes[place]));
  let best = place;
  while (boxes[best]?.top === boxes[place].top) best += direction;
  if (!boxes[best]) return place;
  while (boxes[best + direction]?.top === boxes[best].top && distance(best + direction) < distance(best)) {
    best += direction;
  }
  return best;
}

const middle = (box) => box.left + box.width / 2;
