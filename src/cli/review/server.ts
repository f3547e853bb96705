import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { errorMessage } from "../../data/errors.js";
import type { Sitting } from "../../report/html/browser/review.js";
import { reviewPage } from "../../report/html/review-page.js";
import { blind, choiceIn, rulingFor } from "../../rulings/differences.js";
import { RULINGS_FOLDER, type Ruling, readRulings, removeRulings, rulingWriter } from "../../rulings/rulings.js";
import type { Queue } from "./queue.js";

/** Serves the page of a review on loopback, and gives its address. No other page can read from it, or rule. */
export async function serveReview(queue: Queue): Promise<string> {
  const write = rulingWriter(RULINGS_FOLDER);
  const made: { id: string; ruling: Ruling }[] = [];

  /** Does what the page asks, and says what it is to show next. */
  function answer(query: URLSearchParams): Sitting {
    // A damaged file is refused before anything is added to it.
    const open = queue.waiting(readRulings(RULINGS_FOLDER)).map(({ difference }) => difference);
    const [difference, choice] = [open.find(({ id }) => id === query.get("id")), choiceIn(query.get("choice"))];
    const undone = query.get("choice") === "undo" ? made.pop() : undefined;
    if (undone) removeRulings(RULINGS_FOLDER, [undone.ruling]);
    if (difference && choice) made.push({ id: difference.id, ruling: write(rulingFor(difference, choice)) });
    const waiting = queue.waiting(readRulings(RULINGS_FOLDER));
    const next = waiting.find((one) => one.difference.id === undone?.id) ?? waiting[0];
    const mattering = waiting.filter(({ matters }) => matters).length;
    return { ruled: made.length, left: waiting.length, mattering, shown: next && blind(next.difference) };
  }

  const path = `/${randomUUID()}`;
  const server = createServer((request, response) => {
    const send = (status: number, type: string, body: string): void => {
      const headers = {
        "content-type": `${type}; charset=utf-8`,
        "cache-control": "no-store",
        "x-frame-options": "DENY",
      };
      response.writeHead(status, headers).end(body);
    };
    const [asked, query] = (request.url ?? "").split("?");
    if (asked !== path || !isOwn(request)) return send(403, "text/plain", "Open the address that the command printed.");
    if (request.method !== "POST") return send(200, "text/html", reviewPage());
    try {
      send(200, "application/json", JSON.stringify(answer(new URLSearchParams(query))));
    } catch (error) {
      send(500, "text/plain", errorMessage(error));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
}

function isOwn({ headers: { host, origin }, socket }: IncomingMessage): boolean {
  return host === `127.0.0.1:${socket.localPort}` && (origin === undefined || origin === `http://${host}`);
}
