# Every target sets up what it needs under .cache/. Choose a Blender with BLENDER=4.2, 4.5, 5.2 or 5.3.
BLENDER ?= 4.5
VENV ?= .cache/blender-$(BLENDER)
TESTS ?= tests
JOBS ?= 2
BENCH ?= walk any_rig variants handmade margin directed pushes falls life scenes running tracking jump snowboard freeride speed study panel
PYTHON = $(VENV)/bin/python

.PHONY: test test-install test-ui demo demo-all pictures zip lint bench setup

test: setup
	$(PYTHON) -m pytest -q -n $(JOBS) --dist loadfile $(TESTS)

test-install: zip
	$(PYTHON) -m pytest -q tests/install/check_install.py

test-ui: setup
	$(PYTHON) tools/build_zip.py --platforms linux-x64
	$(PYTHON) tests/ui/run.py $(ARGS)

demo: setup
	$(PYTHON) tools/demo.py $(ARGS)

demo-all: setup
	$(PYTHON) tools/demo.py --all $(ARGS)

pictures: setup
	$(PYTHON) tools/pictures.py $(ARGS)

zip: setup
	$(PYTHON) tools/build_zip.py $(ARGS)

lint: setup
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	sh tools/typecheck.sh $(PYTHON)
	$(PYTHON) $(VENV)/lib/*/site-packages/bpy/*/scripts/addons_core/bl_pkg/cli/blender_ext.py validate .

# Every table is printed even if an earlier one has a miss.
bench: setup
	status=0; for each in $(BENCH); do $(PYTHON) benchmarks/$$each.py $(ARGS) || status=1; done; exit $$status

setup: $(VENV)/ready
	@$(PYTHON) tools/system_libraries.py

$(VENV)/ready: pyproject.toml tools/environment.sh $(wildcard requirements/*.txt)
	sh tools/environment.sh $(BLENDER) $(VENV)
	touch $@
