<?xml version="1.0" encoding="utf-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
{{#rows}}
<url><loc>https://articles.example/article/{{id}}</loc><lastmod>{{updated_at}}</lastmod></url>
{{/rows}}
</urlset>
