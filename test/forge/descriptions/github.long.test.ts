import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { expect, test } from "vitest";
import { installDescriptions, OPENAPI_FILE } from "./install";
import { type Exchange, patternOf, tour } from "./tour";

const folder = installDescriptions();
const read = (file: string) => JSON.parse(readFileSync(path.join(folder, file), "utf8"));
const load = createRequire(path.join(folder, "package.json"));
const [graphql, Ajv] = [load("graphql"), load("ajv")];
const openapi = read(OPENAPI_FILE);
const schema = graphql.buildClientSchema(read("node_modules/@octokit/graphql-schema/schema.json"));

const resolved = (node) =>
  node.$ref
    ? node.$ref
        .split("/")
        .slice(1)
        .reduce((parent, key) => parent[key], openapi)
    : node;

/**
 * The JSON Schema for a value, as deep as the value goes. A field that GitHub does not name is an
 * error. The fake gives only the fields that Weft reads, so a reply need not be `whole`.
 */
function closed(node, value, whole: boolean) {
  const { type, nullable, properties, items, required, oneOf, anyOf, allOf, ...rest } =
    resolved(node);
  if (value === null && nullable) return {};
  if (allOf) {
    const merged = Object.assign({}, ...allOf.map((part) => resolved(part).properties));
    return closed({ type: "object", properties: merged }, value, whole);
  }
  const choices = !properties && (oneOf ?? anyOf);
  if (choices) return { anyOf: choices.map((each) => closed(each, value, whole)) };
  const own = { type, enum: rest.enum };
  if (items && Array.isArray(value) && value.length > 0) {
    return { ...own, items: value.map((each) => closed(items, each, whole)) };
  }
  if (!properties || typeof value !== "object" || value === null) return own;
  const given = Object.keys(value).filter((key) => key in properties);
  return {
    ...own,
    properties: Object.fromEntries(
      given.map((key) => [key, closed(properties[key], value[key], whole)]),
    ),
    additionalProperties: false,
    required: whole ? required : undefined,
  };
}

function faultsOf(name: string, node, value, { whole = false, coerceTypes = false } = {}) {
  const ajv = new Ajv({ strict: false, allErrors: true, coerceTypes, validateSchema: false });
  if (ajv.validate(closed(node, value, whole), value)) return [];
  return ajv.errors.map(
    ({ instancePath, message, params }) =>
      `${name}${instancePath} ${message} ${JSON.stringify(params)}`,
  );
}

function restFaults({ method, path: called, query, sent, status, reply }: Exchange): string[] {
  const operation = Object.entries(openapi.paths)
    .filter(([template]) => patternOf(`/v3${template}`, /\{[\w-]+\}/g).test(called))
    .map(([, methods]) => methods[method.toLowerCase()])
    .find(Boolean);
  if (!operation) return ["is no operation"];
  const parameters = (operation.parameters ?? [])
    .map(resolved)
    .filter((each) => each.in === "query");
  const properties = Object.fromEntries(parameters.map((each) => [each.name, each.schema]));
  const json = (part) => part && resolved(part).content?.["application/json"]?.schema;
  const answer = operation.responses[status];
  return [
    ...faultsOf("query", { properties }, query, { coerceTypes: true }),
    ...(sent ? faultsOf("body", json(operation.requestBody), sent, { whole: true }) : []),
    // GitHub lists few of its refusals.
    ...(answer || status >= 400 ? [] : [`does not answer ${status}`]),
    ...(json(answer) && status < 300 ? faultsOf("reply", json(answer), reply) : []),
  ];
}

/** Running the query on the fake's reply gives that reply back only if it has the query's shape. */
function queryFaults({ sent, reply }: Exchange): string[] {
  const { data, errors = [] } = graphql.graphqlSync({
    schema,
    source: sent.query,
    variableValues: sent.variables,
    rootValue: reply.data,
    typeResolver: () => "User",
  });
  if (errors.length > 0) return errors.map(({ message }) => message);
  try {
    expect(JSON.parse(JSON.stringify(data))).toEqual(reply.data);
    return [];
  } catch {
    return ["answers with other fields than were asked for"];
  }
}

const faultsIn = (exchange: Exchange) =>
  (exchange.path === "/graphql" ? queryFaults : restFaults)(exchange).map(
    (fault) => `${exchange.method} ${exchange.path} ${fault}`,
  );

test("Weft's requests and the fake's replies agree with GitHub's own descriptions", async () => {
  const exchanges = await tour("github");
  expect([...new Set(exchanges.flatMap(faultsIn))]).toEqual([]);

  const created = exchanges.find(
    ({ method, path }) => method === "POST" && path.endsWith("/pulls"),
  );
  const query = exchanges.find(({ path }) => path === "/graphql");
  const mistakes = [
    { ...created, path: `${created.path}s` },
    { ...created, query: { per_page: "5" } },
    { ...created, sent: { ...created.sent, head: undefined } },
    { ...created, sent: { ...created.sent, is_draft: true } },
    { ...created, status: 200 },
    { ...created, reply: { state: "merged" } },
    { ...created, reply: { head: { sha: null } } },
    { ...created, reply: { has_conflicts: true } },
    {
      ...query,
      sent: { ...query.sent, query: query.sent.query.replace("isResolved", "resolved") },
    },
    { ...query, reply: { data: { ...query.reply.data, viewer: {} } } },
  ];
  expect(mistakes.filter((mistake) => faultsIn(mistake).length === 0)).toEqual([]);
});
