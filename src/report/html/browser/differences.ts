import type * as Diff from "diff";
import type { Trial } from "../../../verdict/trial.js";
import type { Child, Elements } from "./elements.js";

export type Differences = ReturnType<typeof differences>;
type Drawn = Pick<Trial, "answer" | "differences" | "findings">;
type Findings = NonNullable<Trial["findings"]>[number];

/** Draws an answer beside its reference: a row for each field, and for each pair of findings. */
export function differences({ el, row, grid, plain, json, isRecord }: Elements, diff: typeof Diff) {
  const mostEdits = { maxEditLength: 1000 };
  const mostUnfolded = 12;
  /** The paths of the failing differences that have no row yet. An excerpt may have lost them. */
  let unshown = new Set<string>();
  const absent = (): Child => el("small", "", "absent");
  const code = (...content: Child[]): Child => el("pre", "", content);
  const isCut = (list: unknown[]): boolean => list.some((item) => /^\[… \d+ items left out …\]$/.test(String(item)));
  const memberPath = (path: string, key: string): string =>
    /^$|[.[\]]/.test(key) ? `${path}[${JSON.stringify(key)}]` : path ? `${path}.${key}` : key;

  function line(className: string, name: Child, cells: Child[]): HTMLElement {
    return Object.assign(row("td", [name, ...cells]), { className });
  }

  /** Two texts with the words marked that only one has, or two other values marked whole. */
  function marked(reference: unknown, answer: unknown): Child[] {
    const areTexts = typeof reference === "string" && typeof answer === "string";
    const words = areTexts && diff.diffWordsWithSpace(plain(reference), plain(answer), mostEdits);
    const side = (value: unknown, tag: string, own: "added" | "removed", other: "added" | "removed"): Child => {
      if (value === undefined) return absent();
      if (!words) return code(el(tag, "", areTexts ? String(value) : json(value)));
      return code(words.map((word) => !word[other] && (word[own] ? el(tag, "", word.value) : word.value)));
    };
    return [side(reference, "del", "removed", "added"), side(answer, "ins", "added", "removed")];
  }

  /** Equal items line up, so that one insertion does not make every later item differ. */
  function aligned(reference: unknown[], answer: unknown[]): [number | undefined, number | undefined][] {
    const runs = diff.diffArrays(reference.map(json), answer.map(json), mostEdits) ?? [
      { removed: true, added: false, count: reference.length },
      { removed: false, added: true, count: answer.length },
    ];
    const pairs: [number | undefined, number | undefined][] = [];
    let [left, right, waiting] = [0, 0, 0];
    for (const { added, removed, count } of runs) {
      for (let n = 0; n < count; n++) {
        const unpaired = added && waiting > 0 && pairs[pairs.length - waiting--];
        if (unpaired) unpaired[1] = right++;
        else pairs.push([added ? undefined : left++, removed ? undefined : right++]);
      }
      waiting = removed ? count : 0;
    }
    return pairs;
  }

  /** The positions in `pairs` are no use once a list was cut to an excerpt. */
  function paired({ path, pairs, missed, added }: Findings, reference: unknown[], answer: unknown[]): Child {
    const name = (what: string): Child => [path || "findings", " ", el("small", "", what)];
    const item = (value: unknown): Child =>
      code(
        isRecord(value)
          ? Object.entries(value).map(([key, one]) => [
              el("b", "", key),
              ` ${typeof one === "string" ? one : json(one)}\n`,
            ])
          : typeof value === "string"
            ? value
            : json(value),
      );
    return [
      missed.map((one) => line("fails", name("missed"), [item(one), absent()])),
      added.map((one) => line("fails", name("added"), [absent(), item(one)])),
      isCut(reference) || isCut(answer)
        ? line("same", name("paired"), [`${pairs.length} pairs, too long to show`, ""])
        : pairs.map((pair) => line("", name("paired"), [item(reference[pair.reference]), item(answer[pair.answer])])),
    ];
  }

  function rows(trial: Drawn, path: string, reference: unknown, answer: unknown): Child {
    const name = path || "whole value";
    if (Array.isArray(reference) && Array.isArray(answer) && reference.length + answer.length > 0) {
      const findings = trial.findings?.find((one) => one.path === path);
      if (findings) return paired(findings, reference, answer);
      return aligned(reference, answer).map(([left, right]) =>
        rows(trial, `${path}[${left ?? right}]`, reference[left ?? -1], answer[right ?? -1]),
      );
    }
    if (isRecord(reference) && isRecord(answer)) {
      const [left, right] = [new Map(Object.entries(reference)), new Map(Object.entries(answer))];
      const keys = [...new Set([...left.keys(), ...right.keys()])];
      if (keys.length > 0) return keys.map((key) => rows(trial, memberPath(path, key), left.get(key), right.get(key)));
    }
    if (json(reference) === json(answer)) {
      const text = typeof answer === "string" ? answer : json(answer);
      return line("same", name, [code(text), code(text)]);
    }
    const fails = unshown.delete(path);
    return line(fails ? "fails" : "", [name, fails && [" ", el("small", "", "fails")]], marked(reference, answer));
  }

  /** In a long table, a button takes the place of each run of equal rows. */
  function fold(table: HTMLElement): HTMLElement {
    const runs: Element[][] = [];
    for (const one of table.children.length > mostUnfolded ? table.querySelectorAll(".same") : []) {
      if (one.previousElementSibling?.matches(".same")) runs.at(-1)?.push(one);
      else runs.push([one]);
    }
    for (const run of runs.filter(({ length }) => length > 2)) {
      const button = el("button", "", `Show ${run.length} equal rows`);
      const folded = el("tr", "folded", Object.assign(el("td", "", button), { colSpan: 3 }));
      run[0]?.before(folded);
      for (const one of run) one.toggleAttribute("hidden");
      button.addEventListener("click", () => {
        for (const one of run) one.toggleAttribute("hidden");
        folded.remove();
      });
    }
    return table;
  }

  return (trial: Drawn, reference: unknown, headings: [Child, Child]): Child => {
    unshown = new Set(trial.differences.map(({ path }) => path));
    const all = rows(trial, "", reference, trial.answer);
    const others = trial.differences
      .filter(({ path }) => unshown.has(path))
      .map((one) =>
        line("fails", [one.path || "whole value", " ", el("small", "", "fails")], marked(one.reference, one.answer)),
      );
    return fold(grid("sides", ["field", ...headings], [others, all]));
  };
}
