version: "2"
run:
  build-tags: [hosts]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [mosquitto] # the MQTT broker
    # Imports point down this list only: cmd, hooks, render, judge, branch, objects.
    depguard:
      rules:
        objects:
          files: ["${config-path}/objects/**"]
          deny:
            - pkg: github.com/jevctx/jevctx/branch
            - pkg: github.com/jevctx/jevctx/judge
            - pkg: github.com/jevctx/jevctx/render
            - pkg: github.com/jevctx/jevctx/hooks
        branch:
          files: ["${config-path}/branch/**"]
          deny:
            - pkg: github.com/jevctx/jevctx/judge
            - pkg: github.com/jevctx/jevctx/render
            - pkg: github.com/jevctx/jevctx/hooks
        judge:
          files: ["${config-path}/judge/**"]
          deny:
            - pkg: github.com/jevctx/jevctx/render
            - pkg: github.com/jevctx/jevctx/hooks
        render:
          files: ["${config-path}/render/**"]
          deny:
            - pkg: github.com/jevctx/jevctx/hooks
        storage:
          files: ["!${config-path}/objects/internal/index/**"]
          deny:
            - pkg: github.com/dgraph-io
              desc: only objects/internal/index uses Badger
formatters:
  enable: [gofumpt]
