GOOSE_MODE: auto
extensions:
  developer: # a part of Goose, and no server
    enabled: true
    type: builtin
    name: developer
  local:
    enabled: true
    type: stdio
    name: local
    cmd: mirror-mcp
    args: [two words, dé]
    envs:
      SEEN: open-sesame
    env_keys: [TOKEN]
    timeout: 300
    bundled: null
    available_tools: []
  remote:
    enabled: true
    type: streamable_http
    name: remote
    description: ""
    uri: http://mirror.invalid/${PLACE}
    envs: {PLACE: mcp}
    env_keys: [TOKEN]
    headers:
      Authorization: Bearer $TOKEN
