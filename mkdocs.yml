site_name: lumpsplit
site_description: "Check categories against the data: which to split, which to merge, and why."
exclude_docs: "*.py"

nav:
  - Start: index.md
  - Tutorials:
      - A sensor log: tutorials/sensor-log.md
      - A catalogue: tutorials/catalogue.md
      - A table with no labels: tutorials/no-labels.md
      - Cells: cells.md
  - Tasks:
      - Review your categories: review.md
      - Say what you know: knowledge.md
      - Use the workbench: workbench.md
      - Work with sensor logs: logs.md
      - Work with text: text.md
      - Work with large tables: large-reviews.md
      - Find states: states.md
      - Other ways to cluster: clustering.md
      - Explain labels by rules: explanations.md
      - Audit and check the rules: check.md
      - Export to SQL or HMR: export.md
  - How it works:
      - Recommendations: evidence.md
      - States and rules: methods.md
      - The papers: papers.md
      - Architecture: architecture.md
  - Reference:
      - The rule language: rules.md
      - Tables and files: data.md
      - The command line: cli.md
      - The Python API: api.md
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
