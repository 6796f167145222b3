// An MCP server on the official TypeScript SDK, guarded by oidc-provider.
// Arguments: the life of an access token in seconds, the public key of the client "robot", and "bearer" or "dpop".
import { createHash, createPublicKey, randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { InvalidTokenError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { requireBearerAuth } from "@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import express from "express";
import { calculateJwkThumbprint, createRemoteJWKSet, EmbeddedJWK, jwtVerify } from "jose";
import Provider, { errors } from "oidc-provider";

async function listen(app) {
  const server = app.listen(0, "127.0.0.1");
  await once(server, "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

const [tokenLife, robotKey, tokenKind] = process.argv.slice(2);
const authApp = express();
const mcpApp = express();
// Under a path, the issuer can be found only as /tenant/.well-known/...
const issuer = `${await listen(authApp)}/tenant`;
const home = await listen(mcpApp);
const resource = `${home}/mcp`;

const machine = { grant_types: ["client_credentials"], redirect_uris: [], response_types: [] };
const provider = new Provider(issuer, {
  clients: [
    { ...machine, client_id: "ci", client_secret: "s3cret+/ &:" },
    {
      ...machine,
      client_id: "robot",
      token_endpoint_auth_method: "private_key_jwt",
      jwks: { keys: [createPublicKey(readFileSync(robotKey)).export({ format: "jwk" })] },
    },
  ],
  features: {
    registration: { enabled: true },
    revocation: { enabled: true },
    clientCredentials: { enabled: true },
    deviceFlow: { enabled: true },
    dPoP: { enabled: true, nonceSecret: randomBytes(32), requireNonce: () => tokenKind === "dpop" },
    resourceIndicators: {
      getResourceServerInfo(_, indicator) {
        if (indicator !== resource) throw new errors.InvalidTarget();
        return { scope: "notes:read notes:write", accessTokenFormat: "jwt", accessTokenTTL: Number(tokenLife) };
      },
    },
  },
});
provider.on("grant.success", (ctx) => console.log(`granted ${ctx.oidc.params.grant_type}`));
provider.on("grant.revoked", () => console.log("revoked"));
provider.on("grant.error", (_, { error }) => error === "use_dpop_nonce" && console.log("the issuer wants a nonce"));
authApp.use("/tenant", provider.callback());

const keys = createRemoteJWKSet(new URL(`${issuer}/jwks`));
const verifier = {
  async verifyAccessToken(token) {
    const { payload } = await jwtVerify(token, keys, { issuer, audience: resource }).catch((error) => {
      throw new InvalidTokenError(error.code);
    });
    return { token, clientId: payload.client_id, scopes: payload.scope?.split(" ") ?? [], expiresAt: payload.exp, extra: payload };
  },
};

const metadataPath = "/.well-known/oauth-protected-resource/mcp";
mcpApp.get(metadataPath, (_, res) => res.json({ resource, authorization_servers: [issuer], scopes_supported: ["notes:read"] }));

// The SDK has no guard for DPoP.
const nonce = randomBytes(8).toString("hex");
const seenProofs = new Set();
async function requireDPoP(req, res, next) {
  const refuse = (error) => {
    res.set("WWW-Authenticate", `DPoP algs="ES256", error="${error}", resource_metadata="${home}${metadataPath}"`);
    res.set("DPoP-Nonce", nonce).status(401).end();
  };
  try {
    const [, token] = req.get("Authorization").match(/^DPoP (.+)/);
    req.auth = await verifier.verifyAccessToken(token);
    const options = { typ: "dpop+jwt", maxTokenAge: 300 };
    const { payload: proof, protectedHeader } = await jwtVerify(req.get("DPoP"), EmbeddedJWK, options);
    const isSound =
      proof.htm === req.method &&
      proof.htu === resource &&
      proof.ath === createHash("sha256").update(token).digest("base64url") &&
      req.auth.extra.cnf.jkt === (await calculateJwkThumbprint(protectedHeader.jwk)) &&
      !seenProofs.has(proof.jti);
    seenProofs.add(proof.jti);
    if (!isSound) return refuse("invalid_dpop_proof");
    if (proof.nonce === nonce) return next();
    console.log("the server wants a nonce");
    refuse("use_dpop_nonce");
  } catch {
    refuse("invalid_token");
  }
}

const guard = (req, res, next) => {
  if (tokenKind === "dpop") return requireDPoP(req, res, next);
  const requiredScopes = [req.body?.params?.name === "write" ? "notes:write" : "notes:read"];
  return requireBearerAuth({ verifier, requiredScopes, resourceMetadataUrl: home + metadataPath })(req, res, next);
};
mcpApp.post("/mcp", express.json(), guard, async (req, res) => {
  const server = new McpServer({ name: "guarded", version: "1" });
  for (const name of ["whoami", "write"]) {
    server.registerTool(name, {}, ({ authInfo }) => ({
      content: [{ type: "text", text: `${authInfo.extra.sub} ${authInfo.scopes.sort().join(" ")}` }],
    }));
  }
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(req, res, req.body);
});
console.log(`listening on ${resource}`);
