import type { Json, JsonObject } from "../data/json.js";
import { asFields, asList } from "../traces/values.js";

/** What the Responses API would have stored of one run, since no provider has a reply that we served or translated. */
export class StoredTurns {
  /** By id, each item, and each response with all that led to it. */
  readonly #items = new Map<unknown, unknown[]>();

  /** Past the `most` items, the oldest are forgotten. */
  constructor(readonly most = Number.POSITIVE_INFINITY) {}

  /** Whether a request refers to something that is kept here. */
  isNamedIn({ previous_response_id: previous, input }: JsonObject): boolean {
    return [previous, ...asList(input).map((item) => asFields(item).id)].some((id) => id && this.#items.has(id));
  }

  /** A request with the turns that it refers to written out. */
  expand(body: JsonObject): JsonObject {
    const { previous_response_id: previous, ...rest } = body;
    const earlier = this.#items.get(previous);
    const own = typeof body.input === "string" ? [{ role: "user", content: body.input }] : asList(body.input);
    const input = own.flatMap((item) => {
      const { type, id } = asFields(item);
      return (type === "item_reference" && this.#items.get(id)) || [item];
    });
    return { ...(earlier ? rest : body), input: [...(earlier ?? []), ...input] as Json[] };
  }

  /** Takes note of an expanded request and its reply. */
  add({ input }: JsonObject, { id, output }: JsonObject): void {
    this.#items.set(id, [...asList(input), ...asList(output)]);
    for (const item of asList(output)) this.#items.set(asFields(item).id, [item]);
    for (const [oldest] of this.#items) {
      if (this.#items.size <= this.most) break;
      this.#items.delete(oldest);
    }
  }
}
