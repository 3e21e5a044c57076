<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/clvision/drawing">
    <file>draw.html</file>
    <file>draw.js</file>
    <file>icon.svg</file>
    <file>shapes.js</file>
    <file>style.css</file>
  </gresource>
</gresources>
