site_name: hilum
site_dir: build/site
strict: true
# Pages then also open from the disk, though search needs a server.
use_directory_urls: false
exclude_docs: hooks/
hooks:
  - docs/hooks/repository.py
  - docs/hooks/reference.py
  - docs/hooks/measurements.py
watch: [README.md, CHANGELOG.md, benchmarks/results]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # The theme would fetch its fonts from another host.
  font: false
  palette:
    primary: blue grey
  features: [navigation.sections, navigation.footer, content.code.copy, search.highlight]
extra_css: [site.css]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true
      # As on GitHub, so that one link works in both places.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Home: index.md
  - tutorial.md
  - Guides:
      - guides/assemble.md
      - guides/audit.md
      - guides/cohort.md
      - guides/outcomes.md
      - guides/train.md
      - guides/predict.md
      - guides/compare.md
      - guides/explain.md
      - guides/adapt.md
      - guides/serve.md
      - guides/paper.md
      - guides/python.md
      - guides/large-data.md
  - Reference:
      - reference/options.md
      - reference/settings.md
      - reference/case-table.md
      - reference/images.md
      - reference/notes.md
      - reference/exports.md
      - reference/input-checks.md
      - reference/results.md
      - reference/model-folder.md
      - reference/http.md
  - Methods:
      - methods/validation.md
      - methods/leaks.md
      - methods/adaptation.md
      - methods/auto.md
      - methods/pcn2.md
      - methods/hofn.md
      - methods/kg-attention.md
      - methods/marpda.md
      - methods/baselines.md
      - methods/training.md
  - About:
      - measurements.md
      - limits.md
      - architecture.md
      - changelog.md
