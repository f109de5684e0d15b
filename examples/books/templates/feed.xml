<?xml version="1.0" encoding="utf-8"?>
<rss version="2.0">
<channel>
<title>Serial fiction</title>
<link>https://books.example/</link>
<description>New chapters</description>
{{#rows}}
<item>
<title>{{book_title}}, {{number}}: {{title}}</title>
<link>https://books.example/book/{{book}}/{{number}}</link>
<guid>https://books.example/book/{{book}}/{{number}}</guid>
<pubDate>{{published_at}}</pubDate>
</item>
{{/rows}}
</channel>
</rss>
