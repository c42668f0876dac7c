// The OpenAPI document as a page.

import { byId, element, open } from "./common.js";

const api = await open("openapi.json");
if (api.security) {
  byId("routes").append(element("p", {}, "Send the header ", element("code", {}, "Authorization: Bearer TOKEN"), "."));
}
for (const [path, methods] of Object.entries(api.paths)) {
  for (const [method, route] of Object.entries(methods)) {
    const form = route.requestBody?.content["multipart/form-data"];
    const answer = route.responses[200].content["application/json"];
    const statuses = Object.entries(route.responses).map(([status, { description, content }]) => [
      status,
      description,
      Object.keys(content).join(", "),
    ]);
    byId("routes").append(
      element("h2", {}, `${method.toUpperCase()} ${path}`),
      element("p", {}, route.description),
      ...properties("Part", form?.schema),
      ...properties("Key of the answer", answer?.schema),
      element("details", {}, element("summary", {}, "Statuses"), table(["Status", "Meaning", "As"], statuses)),
    );
  }
}

function table(headers, rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const head = element("thead", {}, row("th", headers));
  const body = element("tbody", {}, ...rows.map((cells) => row("td", cells)));
  return element("div", { className: "scroll", tabIndex: 0 }, element("table", {}, head, body));
}

function choices(values) {
  return values?.length ? `One of: ${values.join(", ")}.` : "";
}

function properties(heading, schema) {
  const rows = Object.entries(schema?.properties ?? {}).map(([name, each]) => [
    name,
    each.format === "binary" ? "file" : each.type,
    `${each.description ?? ""} ${choices(each.enum ?? each.examples)}`,
  ]);
  return rows.length ? [table([heading, "Type", "Meaning"], rows)] : [];
}
