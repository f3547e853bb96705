/** Text that is kept or left out whole. The lower its `rank`, the longer it is kept. */
interface Leaf {
  rank: number;
  text: string;
}

/** Parts with the text around them, such as a table's head, which is written only if one of them is. */
interface Section {
  open: string;
  parts: DocumentPart[];
  close: string;
}

/** A piece of a document that may have to be cut. */
export type DocumentPart = Leaf | Section;

/**
 * As much of `parts` as fits in `bytes` of UTF-8, in their own order, and how many were left out. Within a rank, every
 * section's first part goes before any section's second, so that one long list cannot crowd out the others.
 */
export function fit(parts: DocumentPart[], bytes: number): { text: string; leftOut: number } {
  const queue = leaves(parts, []).sort((a, b) => a.leaf.rank - b.leaf.rank || a.place - b.place);
  const kept = new Set<DocumentPart>();
  let room = bytes;
  let leftOut = queue.length;
  for (const { leaf, within } of queue) {
    const unopened = within.filter((section) => !kept.has(section));
    room -= Buffer.byteLength(leaf.text + unopened.map(({ open, close }) => open + close).join(""));
    if (room < 0) break;
    for (const part of [leaf, ...unopened]) kept.add(part);
    leftOut--;
  }
  const write = (part: DocumentPart): string => {
    if (!kept.has(part)) return "";
    return "text" in part ? part.text : part.open + part.parts.map(write).join("") + part.close;
  };
  return { text: parts.map(write).join(""), leftOut };
}

function leaves(parts: DocumentPart[], within: Section[]): { leaf: Leaf; place: number; within: Section[] }[] {
  return parts.flatMap((part, place) =>
    "text" in part ? { leaf: part, place, within } : leaves(part.parts, [...within, part]),
  );
}
