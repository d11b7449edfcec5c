site_name: lumpsplit
site_description: "Check categories against the data: which to split, which to merge, and why."
exclude_docs: "*.py"

nav:
  - Start: index.md
  - Tutorials:
      - A sensor log: tutorials/sensor-log.md
      - A catalogue: tutorials/catalogue.md
      - A table with no labels: tutorials/no-labels.md
  - Reviews:
      - Reviewing categories: review.md
      - Saying what you know: knowledge.md
      - The workbench: workbench.md
      - Tables: data.md
      - Sensor logs: logs.md
      - The timeline: timeline.md
      - Text: text.md
      - Large reviews: large-reviews.md
  - Rules:
      - The rule language: rules.md
      - Rules about time: time.md
      - Time in state: times.md
      - Checking new data: check.md
      - Audits: audit.md
      - Large tables and clusters: scale.md
      - SQL: sql.md
      - XTT2 and HMR: xtt2.md
  - Methods:
      - Recommendations: evidence.md
      - Explanations: explanations.md
      - Boxes: boxes.md
      - Finding states: states.md
      - States that differ in motion: dynamics.md
      - Deep temporal clustering: dtc.md
      - Maps and profiles: maps.md
      - Clustering with pairs: pairs.md
      - Finding lanes: lanes.md
  - Reference:
      - The command line: cli.md
      - The Python API: api.md
      - Architecture: architecture.md
      - The papers: papers.md
      - Benchmarks: benchmarks.md

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # the site fetches nothing from another host
  features: [content.code.copy, navigation.footer, navigation.sections, toc.follow]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
extra_css: [manual.css]

markdown_extensions:
  - toc:
      permalink: true
      toc_depth: 3
  - pymdownx.superfences
  - pymdownx.highlight:
      extend_pygments_lang:
        - { name: rules, lang: ruby } # the same comments, keywords, quotes and backticks

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_section_style: list
            docstring_options: { warn_missing_types: false, warn_unknown_params: false } # "a, b: …"
            heading_level: 3
            line_length: 90
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
