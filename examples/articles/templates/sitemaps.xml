<?xml version="1.0" encoding="utf-8"?>
<sitemapindex xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{{#rows}}
<sitemap><loc>https://articles.example/sitemap-{{part}}.xml</loc></sitemap>
{{/rows}}
</sitemapindex>
