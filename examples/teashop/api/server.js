import { createServer } from "node:http";
import { listTeas } from "./src/teas.js";

const server = createServer((request, response) => {
  const isKnown = request.method === "GET" && request.url === "/teas";
  response.writeHead(isKnown ? 200 : 404, { "content-type": "application/json" });
  response.end(JSON.stringify(isKnown ? listTeas() : { error: "Not found" }));
});

server.listen(process.env.PORT ?? 3000, "127.0.0.1", () => {
  console.log(`Listening on http://127.0.0.1:${server.address().port}`);
});
