PYTHON ?= python3
UV := .tools/bin/uv
RUN := $(UV) run --frozen

.PHONY: serve test lint benchmark image

serve: $(UV)
	$(RUN) --no-dev unseen serve $(ARGS)

test: $(UV)
	$(RUN) python -m compileall -q app  # or each of the tests' many processes may compile it again
	$(RUN) pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(UV)
	$(UV) lock --check
	$(RUN) --group lint ruff check .
	$(RUN) --group lint ruff format --check .
	$(RUN) --group lint mypy
	$(RUN) --group lint lint-imports

benchmark: $(UV)
	$(RUN) python -m benchmarks.speed.everything $(ARGS)

image:
	.ci/image $(or $(TARGETS),plain images)

$(UV):
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv==0.14.0
