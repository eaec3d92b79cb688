module github.com/jevctx/jevctx/render/cost/internal/catalog/refresh

go 1.26.0

require github.com/jevctx/jevctx v0.0.0

replace github.com/jevctx/jevctx => ../../../../..
