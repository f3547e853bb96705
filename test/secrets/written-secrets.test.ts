import { expect, test } from "vitest";
import { credentialsIn } from "../../src/secrets/credentials.js";
import { redactPatch, restorePatch } from "../../src/secrets/patch-secrets.js";
import { redactedLike, redactor, requestRedactor } from "../../src/secrets/secrets.js";

const MARK = /\[redacted:[\da-f]{8}\]/g;
const masked = (value) => JSON.parse(JSON.stringify(redactor()(value)).replace(MARK, "#"));
const SECRET = "Zq7vK2mXp9Lw4RtB";

const WRITTEN = [
  "PATH=/usr/bin\nDB_PASSWORD=#\nHOME=/root",
  "STRIPE_SECRET=#\r\nSMTP_PASS=#\r\n",
  "export GITLAB_TOKEN='#' # ours",
  'declare -x AWS_SECRET_ACCESS_KEY="#"',
  "PGPASSWORD=# psql -h db",
  "  - MYSQL_PWD=#",
  "MAILGUN_KEY=#",
  "SECRET_KEY_BASE=#",
  "DB_PASSWORD = #",
  "db:\n  password: #\n  port: 5432",
  "aws_secret_access_key = #",
  "spring.datasource.password=#",
  '{"clientSecret": "#", "id": 1}',
  'const apiKey = "#";',
  "//registry.example.test/:_authToken=#",
  "Server=db;Password=#;Database=app",
  "https://example.test/?api_key=#&page=2",
  "curl -H 'Authorization: Bearer #' --token=#",
  "DATABASE_URL=postgres://app:#@db:5432/app",
  "See redis://:#@cache, and tell me@example.test.",
  'const apiKey: string = "#";',
  'os.environ["API_KEY"] = "#"',
  "**Password:** #",
  "- **Password**: `#`",
  "env:\n  - name: DB_PASSWORD\n    value: #\n  - name: PORT",
  '[{"name": "DB_PASSWORD", "value": "#"}]',
  "I found DB_PASSWORD=#. So the password is #.",
];

test.each(WRITTEN)("the secret in %j is found, in JSON text too", (shape) => {
  const text = shape.replace(/#(?! ours)/g, SECRET);
  expect(masked(text)).toBe(shape);
  expect(masked(JSON.stringify({ stdout: `ok\n${text}` }))).toBe(JSON.stringify({ stdout: `ok\n${shape}` }));
  expect(redactor()(redactor()(text))).toBe(redactor()(text));
});

test.each([
  ["AWS_SECRET_ACCESS_KEY=%", "/JalrXUtnFEMI/K7MDENG+bPxRfiCY1EXAMPLEKEY"],
  ["SENDGRID_API_KEY=%", "SG.a8Kq2LmZx0.Yt7Pn4Vb9Rc1Ws6E"],
  ['DB_PASSWORD="%"', "correct horse battery"],
  ['{"apiToken": "%"}', "correct-horse-battery"],
  ["JWT_SECRET=%", "super-secret-signing-value"],
  ["DB_PASSWORD=%", "p@ss(w0rd!&;#x"],
  ["DB_PASSWORD=%", "$2b$10$N9qo8uLOickgx2ZM"],
  ["SESSION_SECRET=%", "c2Vzc2lvbi1zZWNyZXQ="],
  ["POSTGRES_PASSWORD: %", "sunshine"],
  ["mongodb+srv://app:%@cluster/app", "p@ss%40w0rd"],
  ["amqp://app:%@queue", "pw1"],
])("%j hides %j whole", (shape, secret) => {
  expect(masked(shape.replace("%", () => secret))).toBe(shape.replace("%", "#"));
});

test.each([
  "MAX_TOKENS=4096000",
  "API_KEY=process.env.OPENAI_API_KEY",
  "API_KEY=$OPENAI_KEY TOKEN=$(cat token.txt)",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it is the text under test.
  "TOKEN: ${{ secrets.NPM_TOKEN }}\nPASSWORD=${DB_PASSWORD:-x}\nurl: postgres://app:${PW}@db",
  "API_KEY=your-api-key-here\nSECRET=<your secret>\nPASSWORD=changeme\nTOKEN=xxxxxxxxxx\nAPI_KEY=sk-...",
  "API_KEY=\nNEXT_SETTING=something1",
  "PWD=/home/app/project\nSSH_PRIVATE_KEY=~/.ssh/id_ed25519\nPASSWORD_FILE=run-secrets-1",
  "CACHE_KEY=user-profile-2024\nSORT_KEY=created_at\nREQUIRE_PASSWORD=enabled",
  'token: "USDC-ERC20"',
  '{"fromToken": "0xA0b86991c6218b36c1d19D4a2e9Eb0cE3606eB48", "nextPageToken": "CgwI4v3Zq7vK2mXp"}',
  "r.password=null;let a;e.srcToken=a),o.push(e)\nsecret = keypair[:32]\ndef f(password: bytes):\nlastToken = '?ParenEnd'",
  "private_key = ed25519.Ed25519PrivateKey.from_bytes(data)\nToken: '#cc00cc'",
  "EOS_TOKEN=<|endoftext|>",
  "const token = await getToken(user);\nconst secret = config.jwtSecret;\nif (password === other1234) {}",
  'password = request.form["password"]\nclient = Client(api_key=api_key, token=self.token)\nAPI_KEY = os.getenv("X")',
  "interface User { password: string; secret: Uint8Array; token: Promise<string> }\npassword: Optional[str]",
  'url = "https://x.test/?api_key=" + apiKey + "&q=1"; log("API_KEY=" + apiKey + "!")',
  'Password: must have 8 characters\n{"password": "Password is required", "token": "identifier"}',
  "The secret: well-written tests.\nbypass=something-long-123456789012",
  "postgres://postgres:postgres@localhost/app https://user:password@host http://localhost:3000?mail=a@b.test",
])("%j holds no secret", (text) => {
  expect(redactor()(text)).toBe(text);
});

test("a secret that one text names is hidden in the whole value, and a plain word only where it is named", () => {
  expect(masked({ env: { DB_PASSWORD: SECRET }, said: [`It is ${SECRET}`, "PASSWORD=sunshine, in sunshine"] })).toEqual(
    {
      env: { DB_PASSWORD: "#" },
      said: ["It is #", "PASSWORD=#, in sunshine"],
    },
  );
});

test("a key of a structured answer names a secret as a text would", () => {
  const other = "Q3vB8nH2sK5dF7gJ";
  const harmless = {
    password: "Password is required",
    token: "USDC-ERC20",
    nextPageToken: "CgwI4v3Zq7vK2mXp",
    key: "a1b2c3d4e5f6a7b8c9",
  };
  const env = (value) => [{ name: "DB_PASSWORD", value }];
  expect(
    masked({ apiKey: SECRET, headers: { Authorization: `Bearer ${other}` }, env: env("k7Tq2mXw9"), harmless }),
  ).toEqual({
    apiKey: "#",
    headers: { Authorization: "Bearer #" },
    env: env("#"),
    harmless,
  });
});

test("thousands of secrets each get a mark of their own", () => {
  const text = Array.from({ length: 3000 }, (_, at) => `A_TOKEN=value-${at}z`).join("\n");
  expect(new Set(redactor()(text).match(MARK)).size).toBe(3000);
});

test.each(["USDC-ERC20", "USDC.e", "wstETH/USD", "1INCH", "ERC721", "usd-coin", "color.blue.500", "<|im_end|>"])(
  "the token %j is no credential",
  (token) => expect(credentialsIn({ token, toToken: token })).toEqual([]),
);

test.each([{ token: SECRET }, { token: "tok_12345678" }, { apiToken: "USDC-ERC20" }])("%j is a credential", (value) =>
  expect(credentialsIn(value)).toEqual(Object.values(value)),
);

test("a request keeps the text by which its stored answers are found", () => {
  const prompt = `Review this: DB_PASSWORD=${SECRET}`;
  const known = redactor(["hunter22"])("Use hunter22");
  expect(requestRedactor()(prompt)).toBe(prompt);
  expect(redactedLike(`${prompt} hunter22`, known)).toBe(`${prompt} ${known.slice(4)}`);
});

test("a reference that holds a secret still equals an answer in which it was redacted", () => {
  const reference = { url: `postgres://app:${SECRET}!@db/app` };
  const answer = redactor()(reference);
  expect(answer).not.toEqual(reference);
  expect(redactedLike(reference, answer)).toEqual(answer);
});

test("a patch beside such a secret is stored without it, and is made whole again", () => {
  const patch = `@@ -1 +1,2 @@\n DB_PASSWORD=${SECRET}\n+DEBUG=1\n`;
  expect(redactPatch(patch)).not.toContain(SECRET);
  expect(restorePatch(redactPatch(patch), [], [`DB_PASSWORD=${SECRET}\n`])).toBe(patch);
});
