// Justified rows: every photo keeps its shape, and every full row has the same width.

const HEADING_HEIGHT = 44;

// Only a sliver is cropped, so that it can still be seen and clicked.
const aspectOf = (photo) => Math.min(Math.max(photo.width / photo.height, 0.4), 4);

/** Boxes for the photos and for a heading wherever `headingOf` changes, from the top down. */
export function justify(photos, { width, rowHeight, gap, headingOf }) {
  const boxes = [];
  const headings = [];
  let top = 0;
  let row = [];

  const heightOf = (aspects) => (width - gap * (aspects.length - 1)) / aspects.reduce((sum, one) => sum + one);
  const misfit = (aspects) => Math.abs(Math.log(heightOf(aspects) / rowHeight));

  function endRow(tallest) {
    if (!row.length) return;
    const exact = Math.min(heightOf(row), tallest);
    const height = Math.round(exact);
    let edge = 0;
    for (const aspect of row) {
      const left = Math.round(edge);
      boxes.push({ left, top, width: Math.round(edge + aspect * exact) - left, height });
      edge += aspect * exact + gap;
    }
    top += height + gap;
    row = [];
  }

  for (const photo of photos) {
    const text = headingOf(photo);
    if (text && text !== headings.at(-1)?.text) {
      endRow(rowHeight * 1.15);
      const height = headings.length ? HEADING_HEIGHT : HEADING_HEIGHT - 14;
      headings.push({ text, box: { left: 0, top, width, height } });
      top += height;
    }
    if (row.length && misfit([...row, aspectOf(photo)]) > misfit(row)) endRow(Infinity);
    row.push(aspectOf(photo));
  }
  endRow(rowHeight * 1.15);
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
