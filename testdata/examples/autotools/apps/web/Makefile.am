noinst_DATA = web.yaml

web.yaml: web.jsonnet
	$(JSONNET) -J $(top_srcdir)/lib -V version=$(VERSION) $< | $(JQ) -r . > $@
