SUBDIRS = apps/web
