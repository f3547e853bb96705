export const meta = {
  name: "triage",
  description: "Classify a support ticket, extract its facts and draft a first reply",
  model: "local/granite-3.3-2b",
};

const { text } = args.ticket;

const { category } = await agent(
  `Classify the support ticket. Answer in JSON with its "category":
- billing: charges and invoices
- shipping: late or missing deliveries
- product: faulty or damaged items
- account: login and profile
- safety: fire, injury or other danger
- privacy: personal data

Ticket: ${text}`,
  {
    label: "classify",
    schema: {
      type: "object",
      properties: { category: { type: "string", enum: ["billing", "shipping", "product", "account", "safety", "privacy"] } },
      required: ["category"],
      additionalProperties: false,
    },
  },
);

const { orderId, refundAmount } = await agent(
  `Extract from the support ticket, in JSON:
- "orderId": the order id, or null if there is none
- "refundAmount": the dollars that the customer asks to get back, or null if they ask for no refund

Ticket: ${text}`,
  {
    label: "extract",
    schema: {
      type: "object",
      properties: { orderId: { type: ["string", "null"] }, refundAmount: { type: ["number", "null"] } },
      required: ["orderId", "refundAmount"],
      additionalProperties: false,
    },
  },
);

const request = refundAmount ? `$${refundAmount} refund request` : "request";
const subject = orderId ? `${request} for order ${orderId}` : request;

const reply = await agent(
  `Reply to the customer in one sentence of at most 20 words, with no greeting or signature. Tell them that our ${category} team will review their ${subject}. Promise nothing else.

The customer wrote: ${text}`,
  { label: "reply" },
);

return { category, orderId, refundAmount, reply };
